cmake_minimum_required(VERSION 3.20...3.28)

project(NeedleDetection)

# The catalogue reads these addresses as plain text. They come from NeedleDetection.json: see docs/releasing.md.
set(EXTENSION_HOMEPAGE "https://github.com/OWNER/SlicerNeedleDetection")
set(EXTENSION_ICONURL "https://raw.githubusercontent.com/OWNER/SlicerNeedleDetection/main/NeedleDetection/Resources/Icons/NeedleDetection.png")
set(EXTENSION_SCREENSHOTURLS "https://raw.githubusercontent.com/OWNER/SlicerNeedleDetection/main/docs/images/slicer-needle.png")
set(EXTENSION_CONTRIBUTORS "The NeedleDetection contributors")
set(EXTENSION_DESCRIPTION "Finds and tracks needles and catheters in 3D ultrasound, and turns the slice views to them. Known related patents: US 2012/0321154 and WO 2017/097682.")
set(EXTENSION_CATEGORY "IGT")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_RECOMMENDS "SlicerOpenIGTLink")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(NeedleDetection)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
