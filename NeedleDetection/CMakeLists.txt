set(MODULE_NAME NeedleDetection)

# The package is the one that pip installs, so it is taken whole and not listed a second time.
file(GLOB_RECURSE PACKAGE_SCRIPTS CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  Logic/needle_detection/*.py
  )
file(GLOB_RECURSE MODULE_RESOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  Logic/needle_detection/*.html
  Logic/needle_detection/*.npz
  Resources/*.png
  Resources/*.ui
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_NAME}.py ${PACKAGE_SCRIPTS}
  RESOURCES ${MODULE_RESOURCES}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
