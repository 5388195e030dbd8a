if(NOT TARGET verbs)
    return()
endif()

# The choice of port, among made-up devices.
if(CMOCKA_FOUND)
    add_executable(verbs_ports ports.c)
    target_link_libraries(verbs_ports verbs_parts PkgConfig::CMOCKA)
    add_test(NAME verbs/ports COMMAND verbs_ports)
    set_tests_properties(verbs/ports PROPERTIES TIMEOUT 60)
endif()

add_executable(verbs_memory memory.c)
target_link_libraries(verbs_memory verbs_parts)
add_test(NAME verbs/memory COMMAND verbs_memory)
set_tests_properties(verbs/memory PROPERTIES TIMEOUT 60)

add_library(verbs_simulator OBJECT simulator/calls.c simulator/device.c simulator/host.c simulator/queues.c
    simulator/wire.c)
target_link_libraries(verbs_simulator PUBLIC verbs_parts)
foreach(name simulated setbacks)
    add_executable(verbs_${name} ${name}.c traffic.c)
    target_link_libraries(verbs_${name} verbs_simulator)
    add_test(NAME verbs/${name} COMMAND verbs_${name})
    set_tests_properties(verbs/${name} PROPERTIES TIMEOUT 120)
endforeach()

add_executable(verbs_checks checks.c ../transport/host.c ../transport/messages.c ../transport/one_sided.c
    ../transport/waiting.c)
target_link_libraries(verbs_checks weft_core)
target_link_options(verbs_checks PRIVATE LINKER:--wrap=boot_fetch)
add_executable(verbs_jobs jobs.c)
target_link_libraries(verbs_jobs mpi_abi)
add_executable(verbs_restarts restarts.c allocations.c)
target_link_libraries(verbs_restarts mpi_abi)
add_executable(verbs_start start.c)
target_link_libraries(verbs_start mpi_abi)
add_executable(verbs_counts counts.c) # not a test: it gives the figures in docs/verbs.md
target_link_libraries(verbs_counts mpi_abi ${CMAKE_DL_LIBS})

if(NOT TARGET ucx)
    return()
endif()
set(in_guests ${PROJECT_SOURCE_DIR}/ci/softroce -n 2 -t 1800 -- ${CMAKE_CURRENT_SOURCE_DIR}/run-cases)
add_test(NAME verbs/guests COMMAND ${in_guests} WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME verbs/guests/large CONFIGURATIONS large
    COMMAND ${in_guests} a_get_passes_4_gib short_jobs_end_cleanly short_jobs_end_cleanly_on_ucx
        valgrind_sees_what_the_adapter_wrote
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
set_tests_properties(verbs/guests/large PROPERTIES ENVIRONMENT JOBS=100)
set_tests_properties(verbs/guests verbs/guests/large PROPERTIES LABELS softroce PROCESSORS 2 TIMEOUT 1800)
