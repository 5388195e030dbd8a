// The predefined datatypes: those with names, and those that are asked for by what they hold.
#include "base/memory.h"
#include "core/datatypes.h"
#include "mpi/datatype.h"
#include <float.h>
#include <string.h>

#define TYPE(name, element)                                                                                  \
    {                                                                                                        \
        "MPI_" #name, HANDLE_##name, ELEMENT_##element                                                       \
    }
// clang-format off
static const struct {
    char name[sizeof "MPI_CXX_LONG_DOUBLE_COMPLEX"];
    uint32_t handle;
    enum element element;
} predefined[] = {
    TYPE(BYTE, BYTE), TYPE(PACKED, BYTE), TYPE(CHARACTER, CHARACTER), TYPE(WCHAR, WCHAR),
    TYPE(CHAR, INT8), TYPE(SIGNED_CHAR, INT8), TYPE(SHORT, INT16), TYPE(INT, INT32), TYPE(LONG, LONG),
    {"MPI_LONG_LONG_INT", HANDLE_LONG_LONG, ELEMENT_INT64},
    TYPE(AINT, INT64), TYPE(COUNT, INT64), TYPE(OFFSET, INT64),
    TYPE(UNSIGNED_CHAR, UINT8), TYPE(UNSIGNED_SHORT, UINT16), TYPE(UNSIGNED, UINT32),
    TYPE(UNSIGNED_LONG, UNSIGNED_LONG), TYPE(UNSIGNED_LONG_LONG, UINT64),
    TYPE(INT8_T, INT8), TYPE(INT16_T, INT16), TYPE(INT32_T, INT32), TYPE(INT64_T, INT64),
    TYPE(UINT8_T, UINT8), TYPE(UINT16_T, UINT16), TYPE(UINT32_T, UINT32), TYPE(UINT64_T, UINT64),
    TYPE(INTEGER, INT32), TYPE(INTEGER1, INT8), TYPE(INTEGER2, INT16), TYPE(INTEGER4, INT32),
    TYPE(INTEGER8, INT64), TYPE(INTEGER16, INT128),
    TYPE(C_BOOL, LOGICAL8), TYPE(CXX_BOOL, LOGICAL8), TYPE(LOGICAL, LOGICAL32), TYPE(LOGICAL1, LOGICAL8),
    TYPE(LOGICAL2, LOGICAL16), TYPE(LOGICAL4, LOGICAL32), TYPE(LOGICAL8, LOGICAL64), TYPE(LOGICAL16, LOGICAL128),
    TYPE(FLOAT, FLOAT), TYPE(DOUBLE, DOUBLE), TYPE(LONG_DOUBLE, LONG_DOUBLE), TYPE(REAL, FLOAT),
    TYPE(DOUBLE_PRECISION, DOUBLE), TYPE(REAL2, HALF), TYPE(REAL4, FLOAT), TYPE(REAL8, DOUBLE), TYPE(REAL16, QUAD),
    {"MPI_C_COMPLEX", HANDLE_C_FLOAT_COMPLEX, ELEMENT_FLOAT_COMPLEX}, TYPE(C_DOUBLE_COMPLEX, DOUBLE_COMPLEX),
    TYPE(C_LONG_DOUBLE_COMPLEX, LONG_DOUBLE_COMPLEX), TYPE(CXX_FLOAT_COMPLEX, FLOAT_COMPLEX),
    TYPE(CXX_DOUBLE_COMPLEX, DOUBLE_COMPLEX), TYPE(CXX_LONG_DOUBLE_COMPLEX, LONG_DOUBLE_COMPLEX),
    TYPE(COMPLEX, FLOAT_COMPLEX), TYPE(DOUBLE_COMPLEX, DOUBLE_COMPLEX), TYPE(COMPLEX4, HALF_COMPLEX),
    TYPE(COMPLEX8, FLOAT_COMPLEX), TYPE(COMPLEX16, DOUBLE_COMPLEX), TYPE(COMPLEX32, QUAD_COMPLEX),
    TYPE(SHORT_INT, SHORT_INT), TYPE(2INT, INT_INT), TYPE(LONG_INT, LONG_INT), TYPE(FLOAT_INT, FLOAT_INT),
    TYPE(DOUBLE_INT, DOUBLE_INT), TYPE(LONG_DOUBLE_INT, LONG_DOUBLE_INT), TYPE(2INTEGER, INT_INT),
    TYPE(2REAL, FLOAT_FLOAT), TYPE(2DOUBLE_PRECISION, DOUBLE_DOUBLE),
};
// clang-format on

static void predefine(const char *name, uint32_t handle, struct layout *layout)
{
    struct datatype *datatype = object_predefine(&datatype_handles, handle);
    datatype->layout = layout;
    datatype_commit(datatype);
    datatype->combiner = MPI_COMBINER_NAMED;
    name_set(&datatype->name, name);
}

void datatypes_start(void)
{
    for (size_t i = 0; i < LENGTH(predefined); i++)
        predefine(predefined[i].name, predefined[i].handle, &element_layouts[predefined[i].element]);
#ifdef HANDLE_LB // the MPICH ABI has these too
    predefine("MPI_LB", HANDLE_LB, &lower_marker_layout);
    predefine("MPI_UB", HANDLE_UB, &upper_marker_layout);
    predefine("MPIX_C_FLOAT16", HANDLE_C_FLOAT16, &element_layouts[ELEMENT_HALF]);
#endif
}

static struct datatype *named(uint32_t handle)
{
    return handle_find(&datatype_handles, handle);
}

int core_type_match_size(int typeclass, int size, struct datatype **datatype)
{
    static const struct {
        int typeclass;
        uint32_t handles[5];
    } classes[] = {
        {MPI_TYPECLASS_INTEGER,
         {HANDLE_INTEGER1, HANDLE_INTEGER2, HANDLE_INTEGER4, HANDLE_INTEGER8, HANDLE_INTEGER16}},
        {MPI_TYPECLASS_REAL, {HANDLE_REAL2, HANDLE_REAL4, HANDLE_REAL8, HANDLE_REAL16}},
        {MPI_TYPECLASS_COMPLEX, {HANDLE_COMPLEX4, HANDLE_COMPLEX8, HANDLE_COMPLEX16, HANDLE_COMPLEX32}},
    };
    for (size_t i = 0; i < LENGTH(classes); i++) {
        if (classes[i].typeclass != typeclass) continue;
        for (size_t k = 0; k < LENGTH(classes[i].handles) && classes[i].handles[k]; k++) {
            if (named(classes[i].handles[k])->layout->size != size) continue;
            *datatype = named(classes[i].handles[k]);
            return MPI_SUCCESS;
        }
        return fail(MPI_ERR_ARG, "size is %d, but no datatype of that class has so many bytes", size);
    }
    return fail(MPI_ERR_ARG, "typeclass is %d, which is no MPI_TYPECLASS_ constant", typeclass);
}

// Only the named pairs exist. For other combinations the standard asks for MPI_DATATYPE_NULL.
int core_type_get_value_index(struct datatype *value_type, struct datatype *index_type,
                              struct datatype **pair_type)
{
    static const struct {
        uint32_t value, index, pair;
    } pairs[] = {
        {HANDLE_FLOAT, HANDLE_INT, HANDLE_FLOAT_INT},
        {HANDLE_DOUBLE, HANDLE_INT, HANDLE_DOUBLE_INT},
        {HANDLE_LONG, HANDLE_INT, HANDLE_LONG_INT},
        {HANDLE_INT, HANDLE_INT, HANDLE_2INT},
        {HANDLE_SHORT, HANDLE_INT, HANDLE_SHORT_INT},
        {HANDLE_LONG_DOUBLE, HANDLE_INT, HANDLE_LONG_DOUBLE_INT},
        {HANDLE_REAL, HANDLE_REAL, HANDLE_2REAL},
        {HANDLE_DOUBLE_PRECISION, HANDLE_DOUBLE_PRECISION, HANDLE_2DOUBLE_PRECISION},
        {HANDLE_INTEGER, HANDLE_INTEGER, HANDLE_2INTEGER},
    };
    *pair_type = NULL;
    for (size_t i = 0; i < LENGTH(pairs); i++)
        if (pairs[i].value == handle_value(value_type) && pairs[i].index == handle_value(index_type))
            *pair_type = named(pairs[i].pair);
    return MPI_SUCCESS;
}

// The same arguments must always give the same handle.
static struct datatype *fortran_type(int combiner, enum element element, int count, const int64_t *arguments)
{
    static struct datatype **known;
    static size_t known_count;
    for (size_t i = 0; i < known_count; i++)
        if (known[i]->combiner == combiner &&
            memcmp(known[i]->numbers[INTEGERS], arguments, (size_t)count * sizeof *arguments) == 0)
            return known[i];
    struct datatype *datatype = object_create(&datatype_handles);
    datatype->layout = &element_layouts[element];
    datatype_commit(datatype);
    datatype->combiner = combiner;
    datatype_record(datatype, 1, &(struct recorded_numbers){INTEGERS, count, arguments});
    known = reallocate(known, known_count + 1, sizeof *known);
    return known[known_count++] = datatype;
}

// The kinds are those of SELECTED_INT_KIND and SELECTED_REAL_KIND in gfortran.
int core_type_create_f90_integer(int r, struct datatype **newtype)
{
    static const int ranges[] = {2, 4, 9, 18, 38};
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        if (r > ranges[i]) continue;
        *newtype = fortran_type(MPI_COMBINER_F90_INTEGER, ELEMENT_INT8 + i, 1, (int64_t[]){r});
        return MPI_SUCCESS;
    }
    return fail(MPI_ERR_ARG, "r is %d, but no integer has more than 38 digits", r);
}

static int floating_type(int combiner, enum element shortest, int p, int r, struct datatype **newtype)
{
    static const struct {
        int precision, range;
    } kinds[] = {
        {FLT_DIG, -FLT_MIN_10_EXP}, {DBL_DIG, -DBL_MIN_10_EXP}, {LDBL_DIG, -LDBL_MIN_10_EXP}, {33, 4931}};
    if (p == MPI_UNDEFINED && r == MPI_UNDEFINED) return fail(MPI_ERR_ARG, "p and r are both MPI_UNDEFINED");
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if (p > kinds[i].precision || r > kinds[i].range) continue;
        *newtype = fortran_type(combiner, shortest + i, 2, (int64_t[]){p, r});
        return MPI_SUCCESS;
    }
    return fail(MPI_ERR_ARG, "p is %d and r is %d, but the most are 33 and 4931", p, r);
}

int core_type_create_f90_real(int p, int r, struct datatype **newtype)
{
    return floating_type(MPI_COMBINER_F90_REAL, ELEMENT_FLOAT, p, r, newtype);
}

int core_type_create_f90_complex(int p, int r, struct datatype **newtype)
{
    return floating_type(MPI_COMBINER_F90_COMPLEX, ELEMENT_FLOAT_COMPLEX, p, r, newtype);
}
