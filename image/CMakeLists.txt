find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF 4.5 REQUIRED)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET GLOBAL libexif)
pkg_check_modules(webp REQUIRED IMPORTED_TARGET GLOBAL libwebp)
find_path(INKLING_STB stb/stb_image.h REQUIRED)

inkling_library(image
  SOURCES annotation.cc blobs.cc filters.cc grey.cc jpeg_writer.cc mask.cc png_writer.cc
          resampling.cc tiff_writer.cc
          decoding/bmp.cc decoding/child.cc decoding/decoders.cc decoding/exif.cc
          decoding/format_table.cc decoding/heic.cc decoding/jpeg.cc decoding/jpeg_means.cc
          decoding/jpeg_scans.cc decoding/page_file.cc decoding/page_header.cc
          decoding/page_layout.cc decoding/pages.cc decoding/pdf.cc decoding/png.cc decoding/pnm.cc
          decoding/poppler.cc decoding/tiff.cc decoding/tiff_file.cc decoding/webp.cc
  PUBLIC inkling::internal::api
  PRIVATE absl::cleanup absl::strings JPEG::JPEG PNG::PNG TIFF::TIFF PkgConfig::exif PkgConfig::re2
          PkgConfig::webp)
target_include_directories(inkling_internal_image SYSTEM PRIVATE ${INKLING_STB})
# It compiles stb_image, whose names are its own.
set_source_files_properties(decoding/bmp.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Lets square roots vectorise.
target_compile_options(inkling_internal_image PRIVATE -fno-math-errno)
