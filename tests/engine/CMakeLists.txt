# MPI programs that aim at the engine and shared memory, under the settings that change their paths.
foreach(name busy_target one_to_many cuts flood lengths medley refused repeat sleepers unreceived)
    add_executable(engine_${name} ${name}.c)
    target_link_libraries(engine_${name} mpi_abi Threads::Threads)
endforeach()

# engine_test(NAME RANKS WORDS...): the words are what `env` takes.
function(engine_test name ranks)
    add_test(NAME engine/${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/mpi/expect-ok 120
        ${PROJECT_BINARY_DIR}/bin/mpiexec -n ${ranks} env ${ARGN})
    set_tests_properties(engine/${name} PROPERTIES TIMEOUT 150)
endfunction()

set(lengths $<TARGET_FILE:engine_lengths>)
engine_test(lengths/alone 1 ${lengths})
engine_test(lengths/pair 2 ${lengths} 400)
engine_test(lengths/pair_on_trays 2 WEFT_SHM_CROSS_MEMORY=off WEFT_EAGER_LIMIT=200K ${lengths})
engine_test(lengths/ring_only 3 WEFT_SHM_CROSS_MEMORY=off ${lengths})
engine_test(lengths/cross_memory 3 WEFT_SHM_CROSS_MEMORY=on WEFT_EAGER_LIMIT=4K ${lengths})
engine_test(lengths/nothing_eager 2 WEFT_EAGER_LIMIT=0 ${lengths})
engine_test(lengths/throttled 3 WEFT_UNEXPECTED_LIMIT=1K ${lengths})
engine_test(lengths/more_peers_than_are_watched 12 ${lengths} 30)
engine_test(lengths/full_node_in_4GiB 130 prlimit --as=4294967296 ${lengths} 3)
engine_test(lengths/hostile 3 WEFT_TRANSPORTS=verbs LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/transport/hostile/lib
    ${lengths} 30)
# Trays have another size on 5 and on 17 ranks.
set(medley $<TARGET_FILE:engine_medley>)
engine_test(medley/pair 2 ${medley} 30 1)
engine_test(medley/five 5 ${medley} 20 2)
engine_test(medley/five_with_cores 5 MANY_CPUS=1 ${medley} 20 6)
engine_test(medley/seventeen_with_cores 17 MANY_CPUS=1 ${medley} 6 3)
engine_test(medley/throttled 3 WEFT_UNEXPECTED_LIMIT=300K WEFT_SHM_CROSS_MEMORY=on ${medley} 20 4)
engine_test(medley/hostile 3 WEFT_TRANSPORTS=verbs LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/transport/hostile/lib
    ${medley} 5 5)
engine_test(flood 2 $<TARGET_FILE:engine_flood>)
engine_test(repeat 2 WEFT_BACKGROUND_PROGRESS=off $<TARGET_FILE:engine_repeat>)
engine_test(sleepers 3 $<TARGET_FILE:engine_sleepers>)
engine_test(sleepers/without_helper 3 WEFT_BACKGROUND_PROGRESS=off $<TARGET_FILE:engine_sleepers>)
if(TARGET ucx)
    engine_test(sleepers/ucx 2 WEFT_TRANSPORTS=ucx UCX_NET_DEVICES=lo $<TARGET_FILE:engine_sleepers>)
    set_tests_properties(engine/sleepers/ucx PROPERTIES LABELS unsanitized)
endif()
engine_test(busy_target 2 $<TARGET_FILE:engine_busy_target>)
engine_test(cuts 4 $<TARGET_FILE:engine_cuts>)
set(refused WEFT_SHM_CROSS_MEMORY=on $<TARGET_FILE:engine_refused>)
engine_test(refused/reads 2 ${refused} read memory)
engine_test(refused/writes 2 ${refused} write memory)
engine_test(refused/both 2 ${refused} read write memory)
engine_test(refused/by_policy 2 ${refused} read write policy)
engine_test(refused/by_policy/window_first 2 WINDOW_FIRST=1 ${refused} read write policy)
engine_test(unreceived/cancelled 2 WEFT_UNEXPECTED_LIMIT=1M $<TARGET_FILE:engine_unreceived> cancelled)
engine_test(unreceived/left_behind 10 $<TARGET_FILE:engine_unreceived>)
set(flat WEFT_COLL_BCAST=flat WEFT_COLL_ALLGATHER=flat)
engine_test(one_to_many 5 ${flat} $<TARGET_FILE:engine_one_to_many>)
engine_test(one_to_many/throttled 4 ${flat} WEFT_UNEXPECTED_LIMIT=20K $<TARGET_FILE:engine_one_to_many>)
engine_test(one_to_many/many_readers 11 ${flat} WEFT_BACKGROUND_PROGRESS=off $<TARGET_FILE:engine_one_to_many>)

# AddressSanitizer has its own allocator and signal handlers, and reserves terabytes of address space. These
# measure memory and processor time, look for handlers, or limit the address space.
set_tests_properties(engine/flood engine/repeat engine/sleepers engine/sleepers/without_helper
    engine/lengths/full_node_in_4GiB PROPERTIES LABELS unsanitized)
