include(GoogleTest)

foreach(component IN ITEMS core model formats analysis cpu search cli cuda)
  add_subdirectory(${component})
endforeach()
