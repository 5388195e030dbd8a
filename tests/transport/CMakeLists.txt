add_executable(contract contract.c host.c messages.c one_sided.c waiting.c)
target_link_libraries(contract weft_core)
set(mpiexec ${PROJECT_BINARY_DIR}/bin/mpiexec)

# transport_test(NAME COMMAND...) adds transport/NAME. Outside the labs, UCX stays on loopback.
function(transport_test name)
    add_test(NAME transport/${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
    set_tests_properties(transport/${name} PROPERTIES TIMEOUT 120 ENVIRONMENT UCX_NET_DEVICES=lo)
endfunction()

transport_test(shm ${mpiexec} -n 3 $<TARGET_FILE:contract> shm)
if(TARGET ucx)
    transport_test(ucx ${mpiexec} -n 3 $<TARGET_FILE:contract> ucx)
    transport_test(ucx/short-socket-buffers env UCX_TCP_SNDBUF=16k UCX_TCP_RCVBUF=16k
        ${mpiexec} -n 2 $<TARGET_FILE:contract> ucx a_stranger_is_called_back_while_sending long_messages_are_placed
            runs_arrive_in_order)
    transport_test(ucx/bursts ${mpiexec} -n 2 $<TARGET_FILE:contract> ucx bursts_are_gathered)
    transport_test(ucx/busy-socket ${mpiexec} -n 2 $<TARGET_FILE:contract> ucx a_busy_socket_still_wakes_a_sleeper)
endif()

# Weft finds its modules beside itself. So the hostile transport needs nothing from the product: it is the verbs
# module of a small tree of copies.
set(hostile_tree ${CMAKE_CURRENT_BINARY_DIR}/hostile)
add_library(hostile MODULE hostile/hostile.c hostile/memory.c hostile/wire.c)
target_link_libraries(hostile PRIVATE weft_core)
set_target_properties(hostile PROPERTIES
    PREFIX "" OUTPUT_NAME verbs LIBRARY_OUTPUT_DIRECTORY ${hostile_tree}/lib/weft)

function(copy_to_hostile_tree target path)
    add_custom_command(OUTPUT ${hostile_tree}/${path} DEPENDS ${target}
        COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${target}> ${hostile_tree}/${path})
    add_custom_target(hostile_${target} ALL DEPENDS ${hostile_tree}/${path} hostile)
endfunction()

copy_to_hostile_tree(contract bin/contract)
transport_test(hostile ${mpiexec} -n 3 ${hostile_tree}/bin/contract verbs)

if(NOT TARGET mpi_abi)
    return()
endif()
copy_to_hostile_tree(mpi_abi lib/libmpi_abi.so.1)
copy_to_hostile_tree(mpiexec bin/mpiexec) # for MPI_Comm_spawn
foreach(module hwloc scotch)
    if(TARGET ${module})
        copy_to_hostile_tree(${module} lib/weft/${module}.so)
    endif()
endforeach()

# The programs that the labs run, with no shared memory between ranks.
file(STRINGS ${PROJECT_BINARY_DIR}/tests/mpi/programs.txt programs REGEX "^[^|]+\\|([0-9]*|later)\\|")
foreach(program ${programs})
    string(REGEX MATCH "^([^|]+)\\|([0-9]*)[a-z]*\\|(.*)" matched "${program}")
    set(name ${CMAKE_MATCH_1})
    set(ranks ${CMAKE_MATCH_2})
    separate_arguments(environment UNIX_COMMAND "${CMAKE_MATCH_3}")
    if(NOT ranks)
        set(ranks 3)
    endif()
    set(run ${PROJECT_SOURCE_DIR}/tests/mpi/expect-ok 110 ${mpiexec} -n ${ranks} env ${environment})
    transport_test(hostile/${name} ${run} WEFT_TRANSPORTS=verbs LD_LIBRARY_PATH=${hostile_tree}/lib
        $<TARGET_FILE:mpi_${name}>)
    if(TARGET ucx)
        transport_test(ucx/${name} ${run} WEFT_TRANSPORTS=ucx $<TARGET_FILE:mpi_${name}>)
    endif()
endforeach()

if(TARGET ucx)
    add_executable(stranded stranded.c)
    target_link_libraries(stranded mpi_abi)
    add_executable(bursts bursts.c)
    target_link_libraries(bursts mpi_abi)
    add_executable(one_fence one_fence.c)
    target_link_libraries(one_fence mpi_abi)
    add_executable(placed placed.c)
    target_link_libraries(placed mpi_abi)
    transport_test(ucx/placed env UCX_TCP_RCVBUF=48k WEFT_NETWORK_EAGER_LIMIT=1M WEFT_TRANSPORTS=ucx
        ${PROJECT_SOURCE_DIR}/tests/mpi/expect-ok 110 ${mpiexec} -n 2 $<TARGET_FILE:placed>)
    add_executable(sheltered sheltered.c)
    target_link_libraries(sheltered mpi_abi ${CMAKE_DL_LIBS})
    pkg_check_modules(UCX REQUIRED IMPORTED_TARGET ucx)
    add_library(neighbour MODULE neighbour.c)
    target_link_libraries(neighbour PkgConfig::UCX)
    set_target_properties(neighbour PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    python_test(transport tcp 240 unshare --net --map-root-user)
    set_tests_properties(transport/tcp PROPERTIES LABELS unsanitized) # the program's own UCX patches malloc
    set(checks ${CMAKE_CURRENT_SOURCE_DIR}/ucx-checks)
    transport_test(ucx/errors ${checks} a_dead_peer_is_named a_bad_device_is_named keys_keep_their_rights)
    add_test(NAME labs/ucx/tcp WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
        COMMAND ${PROJECT_SOURCE_DIR}/ci/slurmlab -n 2 -- ${checks}
            contract_between_nodes order_survives_two_rails short_jobs_end_cleanly
            a_dead_link_is_told_from_a_busy_peer)
    set_tests_properties(labs/ucx/tcp PROPERTIES LABELS slurm TIMEOUT 300)
endif()
