find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME bench/compare COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_compare.py)
set_tests_properties(bench/compare PROPERTIES TIMEOUT 120)

add_library(faulty_mpi MODULE faulty_mpi.c)
target_link_libraries(faulty_mpi mpi_abi)
set_target_properties(faulty_mpi PROPERTIES C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bench/weft-bench COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_weft_bench.py)
set_tests_properties(bench/weft-bench PROPERTIES TIMEOUT 300
    ENVIRONMENT "BINARIES=${PROJECT_BINARY_DIR}/bin;FAULTY_MPI=$<TARGET_FILE:faulty_mpi>")

find_program(VALGRIND valgrind)
if(VALGRIND)
    add_test(NAME bench/growth COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/test_growth.py)
    set_tests_properties(bench/growth PROPERTIES TIMEOUT 300 LABELS unsanitized
        ENVIRONMENT "BINARIES=${PROJECT_BINARY_DIR}/bin")
endif()

# For this machine's instructions, as benchmarks/compare builds it. The sizes begin and end inside cache lines.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/benchmarks/floor/*.c)
add_executable(bench_floor ${sources})
if(NOT CMAKE_CROSSCOMPILING)
    target_compile_options(bench_floor PRIVATE -march=native)
endif()
add_test(NAME bench/floor COMMAND bench_floor 1001 100003)
set_tests_properties(bench/floor PROPERTIES TIMEOUT 120 PROCESSORS 2 LABELS unsanitized
    SKIP_REGULAR_EXPRESSION "needs two cores")
