include(GoogleTest)

foreach(component IN ITEMS support core model formats analysis cpu search cli cuda)
  add_subdirectory(${component})
endforeach()
