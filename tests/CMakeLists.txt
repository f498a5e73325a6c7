include(GoogleTest)

foreach(component IN ITEMS support core model formats analysis cpu search baselines solve generate bench cli cuda)
  add_subdirectory(${component})
endforeach()
