add_subdirectory(micro)
add_subdirectory(peers)
