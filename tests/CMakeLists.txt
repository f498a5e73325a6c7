include(GoogleTest)

foreach(component IN ITEMS support core model formats analysis cpu search baselines solve generate
                           bench cli cuda import inventories rules timing launch report fuzz
                           batch joint capi package serve plan traces workloads replay outcomes)
  add_subdirectory(${component})
endforeach()
