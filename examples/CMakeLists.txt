add_subdirectory(coins)
