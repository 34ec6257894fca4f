! Written by generate.py from tally/core.h, which has the contracts.
module tally_c_core
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: TALLY_MAX_DIMS = 8
  integer(c_int), parameter :: TALLY_MAX_ARRAY_DIMS = 3
  integer(c_int), parameter :: TALLY_MAX_COLUMNS = 1024
  integer(c_int), parameter :: TALLY_MAX_OUTPUTS = 4096
  integer(c_int), parameter :: TALLY_MAX_NESTING = 200
  integer(c_int), parameter :: TALLY_MAX_REACH = 1048576
  integer(c_int), parameter :: TALLY_MAX_LEVELS = 256
  integer(c_int), parameter :: TALLY_MAX_GROUPS = 256
  integer(c_int), parameter :: TALLY_MAX_KEYS = 64
  integer(c_int), parameter :: TALLY_MAX_CELLS = 268435456
  integer(c_int), parameter :: TALLY_MAX_STAGES = 16
  integer(c_int), parameter :: TALLY_MAX_EXPANSION = 262144
  integer(c_int), parameter :: TALLY_MAX_TEXT = 1048576
  integer(c_int), parameter :: TALLY_OK = 0
  integer(c_int), parameter :: TALLY_ERROR_ARGUMENT = 1
  integer(c_int), parameter :: TALLY_ERROR_PLAN = 2
  integer(c_int), parameter :: TALLY_ERROR_LIMIT = 3
  integer(c_int), parameter :: TALLY_ERROR_MEMORY = 4
  integer(c_int), parameter :: TALLY_ERROR_TARGET = 5
  integer(c_int), parameter :: TALLY_ERROR_MISMATCH = 6
  integer(c_int), parameter :: TALLY_ERROR_CALLBACK = 7
  integer(c_int), parameter :: TALLY_ERROR_KEY = 8
  integer(c_int), parameter :: TALLY_ERROR_CAPACITY = 9
  integer(c_int), parameter :: TALLY_ERROR_MPI = 10
  integer(c_int), parameter :: TALLY_ERROR_RANGE = 11
  integer(c_int), parameter :: TALLY_ERROR_FILE = 12
  integer(c_int), parameter :: TALLY_F64 = 0
  integer(c_int), parameter :: TALLY_F32 = 1
  integer(c_int), parameter :: TALLY_I8 = 2
  integer(c_int), parameter :: TALLY_U8 = 3
  integer(c_int), parameter :: TALLY_I16 = 4
  integer(c_int), parameter :: TALLY_U16 = 5
  integer(c_int), parameter :: TALLY_I32 = 6
  integer(c_int), parameter :: TALLY_U32 = 7
  integer(c_int), parameter :: TALLY_I64 = 8
  integer(c_int), parameter :: TALLY_U64 = 9
  integer(c_int), parameter :: TALLY_ARRAY_1D = 16
  integer(c_int), parameter :: TALLY_ARRAY_2D = 32
  integer(c_int), parameter :: TALLY_ARRAY_3D = 48
  integer(c_int), parameter :: TALLY_REAL = 0
  integer(c_int), parameter :: TALLY_INTEGER = 1
  integer(c_int), parameter :: TALLY_POSITION = 2
  integer(c_int), parameter :: TALLY_HOST = 0
  integer(c_int), parameter :: TALLY_DEVICE = 1
  integer(c_int), parameter :: TALLY_SHARED = 2
  integer(c_int), parameter :: TALLY_WAIT_DEVICE = 0
  integer(c_int), parameter :: TALLY_WAIT_STREAM = 1
  integer(c_int), parameter :: TALLY_WAIT_NONE = 2

  type, bind(C) :: c_tally_error
    integer(c_int) :: status = 0
    integer(c_int32_t) :: line = 0
    integer(c_int32_t) :: column = 0
    character(kind=c_char) :: message(500) = c_null_char
  end type

  type, bind(C) :: c_tally_tile
    integer(c_int64_t) :: block_id = 0
    integer(c_int64_t) :: index(TALLY_MAX_DIMS) = 0
    integer(c_int64_t) :: count = 0
    integer(c_int32_t) :: dimension = 0
  end type

  type, bind(C) :: c_tally_column
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: type = 0
    type(c_funptr) :: fill = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    integer(c_int64_t) :: reserved(2) = 0
  end type

  type, bind(C) :: c_tally_param
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: type = 0
  end type

  type, bind(C) :: c_tally_value
    real(c_double) :: real = 0
    integer(c_int64_t) :: integer = 0
  end type

  type, bind(C) :: c_tally_schema
    type(c_ptr) :: columns = c_null_ptr
    integer(c_int32_t) :: ncolumns = 0
    integer(c_int32_t) :: ndims = 0
    type(c_ptr) :: params = c_null_ptr
    integer(c_int32_t) :: nparams = 0
    type(c_ptr) :: block_params = c_null_ptr
    integer(c_int32_t) :: nblock_params = 0
    integer(c_int64_t) :: reserved(4) = 0
  end type

  type, bind(C) :: c_tally_plan_options
    type(c_ptr) :: outputs = c_null_ptr
    integer(c_int32_t) :: noutputs = 0
    integer(c_int32_t) :: exact = 0
    integer(c_int32_t) :: drop_keys = 0
    integer(c_int32_t) :: elementwise = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(C) :: c_tally_output
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: kind = 0
    integer(c_int64_t) :: optional = 0
    integer(c_int64_t) :: is_unsigned = 0
  end type

  type, bind(C) :: c_tally_view
    type(c_ptr) :: data = c_null_ptr
    type(c_ptr) :: strides = c_null_ptr
  end type

  type, bind(C) :: c_tally_array_param
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: extent(TALLY_MAX_ARRAY_DIMS) = 0
    integer(c_int64_t) :: origin(TALLY_MAX_ARRAY_DIMS) = 0
    type(c_ptr) :: strides = c_null_ptr
    integer(c_int) :: memory = 0
    integer(c_int) :: type = 0
    integer(c_int64_t) :: reserved(2) = 0
  end type

  type, bind(C) :: c_tally_block
    integer(c_int64_t) :: extent(TALLY_MAX_DIMS) = 0
    integer(c_int64_t) :: origin(TALLY_MAX_DIMS) = 0
    integer(c_int64_t) :: id = 0
    type(c_ptr) :: views = c_null_ptr
    type(c_ptr) :: params = c_null_ptr
    type(c_ptr) :: mesh = c_null_ptr
    integer(c_int64_t) :: reserved(1) = 0
  end type

  type, bind(C) :: c_tally_context_options
    integer(c_int32_t) :: threads = 0
    integer(c_int32_t) :: bind_threads = 0
    type(c_ptr) :: isa = c_null_ptr
    integer(c_int64_t) :: tile = 0
    integer(c_int64_t) :: workspace_limit = 0
    integer(c_int64_t) :: stream_bytes = 0
    type(c_ptr) :: processes = c_null_ptr
    integer(c_int) :: wait = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int64_t) :: reserved(6) = 0
  end type

  type, bind(C) :: c_tally_context_info
    type(c_ptr) :: target = c_null_ptr
    type(c_ptr) :: fallback = c_null_ptr
    type(c_ptr) :: device = c_null_ptr
    type(c_ptr) :: isa = c_null_ptr
    integer(c_int32_t) :: threads = 0
    integer(c_int) :: memory = 0
    integer(c_int) :: wait = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int64_t) :: reserved(6) = 0
  end type

  type, bind(C) :: c_tally_statistics
    integer(c_int64_t) :: calls = 0
    integer(c_int64_t) :: device_calls = 0
    integer(c_int64_t) :: elements = 0
    integer(c_int64_t) :: passes = 0
    integer(c_int64_t) :: allocations = 0
    integer(c_int64_t) :: launches = 0
    integer(c_int64_t) :: copies_to_device = 0
    integer(c_int64_t) :: bytes_to_device = 0
    integer(c_int64_t) :: copies_to_host = 0
    integer(c_int64_t) :: bytes_to_host = 0
    integer(c_int64_t) :: bytes_streamed = 0
    integer(c_int64_t) :: workspace_bytes = 0
    integer(c_int64_t) :: teams = 0
    integer(c_int64_t) :: threads = 0
    integer(c_int64_t) :: tile = 0
    integer(c_int64_t) :: reserved(16) = 0
  end type

  type, bind(C) :: c_tally_position
    integer(c_int64_t) :: found = 0
    integer(c_int64_t) :: block_id = 0
    integer(c_int64_t) :: index(TALLY_MAX_DIMS) = 0
  end type

  abstract interface
    function c_tally_fill(user, block_data, tile, values) bind(C)
      import
      type(c_ptr), value :: user
      type(c_ptr), value :: block_data
      type(c_tally_tile), intent(in) :: tile
      type(c_ptr), value :: values
      integer(c_int) :: c_tally_fill
    end function
  end interface

  interface
    function c_tally_version() bind(C,name="tally_version")
      import
      type(c_ptr) :: c_tally_version
    end function
    function c_tally_plan_create(schema, text, options, plan, error) &
        bind(C,name="tally_plan_create")
      import
      type(c_tally_schema), intent(in), optional :: schema
      character(kind=c_char), intent(in), optional :: text(*)
      type(c_tally_plan_options), intent(in), optional :: options
      type(c_ptr), intent(inout) :: plan
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_plan_create
    end function
    subroutine c_tally_plan_destroy(plan) bind(C,name="tally_plan_destroy")
      import
      type(c_ptr), value :: plan
    end subroutine
    function c_tally_plan_output_count(plan) bind(C,name="tally_plan_output_count")
      import
      type(c_ptr), value :: plan
      integer(c_int32_t) :: c_tally_plan_output_count
    end function
    function c_tally_plan_output(plan, number, output, error) bind(C,name="tally_plan_output")
      import
      type(c_ptr), value :: plan
      integer(c_int32_t), value :: number
      type(c_tally_output), intent(inout), optional :: output
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_plan_output
    end function
    function c_tally_plan_stages(plan) bind(C,name="tally_plan_stages")
      import
      type(c_ptr), value :: plan
      integer(c_int32_t) :: c_tally_plan_stages
    end function
    function c_tally_preset(name, text, error) bind(C,name="tally_preset")
      import
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_ptr), intent(inout) :: text
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_preset
    end function
    function c_tally_value_of_array(array) bind(C,name="tally_value_of_array")
      import
      type(c_tally_array_param), intent(in), optional, target :: array
      type(c_tally_value) :: c_tally_value_of_array
    end function
    function c_tally_blocks_create(schema, memory, blocks, error) &
        bind(C,name="tally_blocks_create")
      import
      type(c_tally_schema), intent(in), optional :: schema
      integer(c_int), value :: memory
      type(c_ptr), intent(inout) :: blocks
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_blocks_create
    end function
    subroutine c_tally_blocks_destroy(blocks) bind(C,name="tally_blocks_destroy")
      import
      type(c_ptr), value :: blocks
    end subroutine
    function c_tally_blocks_add(blocks, list, count, error) bind(C,name="tally_blocks_add")
      import
      type(c_ptr), value :: blocks
      type(c_tally_block), intent(in), optional :: list(*)
      integer(c_int64_t), value :: count
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_blocks_add
    end function
    subroutine c_tally_blocks_clear(blocks) bind(C,name="tally_blocks_clear")
      import
      type(c_ptr), value :: blocks
    end subroutine
    function c_tally_context_create(target, options, context, error) &
        bind(C,name="tally_context_create")
      import
      character(kind=c_char), intent(in), optional :: target(*)
      type(c_tally_context_options), intent(in), optional :: options
      type(c_ptr), intent(inout) :: context
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_context_create
    end function
    subroutine c_tally_context_destroy(context) bind(C,name="tally_context_destroy")
      import
      type(c_ptr), value :: context
    end subroutine
    subroutine c_tally_context_trim(context) bind(C,name="tally_context_trim")
      import
      type(c_ptr), value :: context
    end subroutine
    function c_tally_context_describe(context, info, error) bind(C,name="tally_context_describe")
      import
      type(c_ptr), value :: context
      type(c_tally_context_info), intent(inout), optional :: info
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_context_describe
    end function
    function c_tally_context_statistics(context, statistics, error) &
        bind(C,name="tally_context_statistics")
      import
      type(c_ptr), value :: context
      type(c_tally_statistics), intent(inout), optional :: statistics
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_context_statistics
    end function
    function c_tally_context_set_wait(context, wait, stream, error) &
        bind(C,name="tally_context_set_wait")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: wait
      type(c_ptr), value :: stream
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_context_set_wait
    end function
    function c_tally_context_wait(context, error) bind(C,name="tally_context_wait")
      import
      type(c_ptr), value :: context
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_context_wait
    end function
    function c_tally_locate(context, memory, gpu, error) bind(C,name="tally_locate")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: memory
      integer(c_int32_t), intent(inout), optional :: gpu
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_locate
    end function
    function c_tally_allocate(context, bytes, memory, error) bind(C,name="tally_allocate")
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: bytes
      type(c_ptr), intent(inout) :: memory
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_allocate
    end function
    subroutine c_tally_free(context, memory) bind(C,name="tally_free")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: memory
    end subroutine
    function c_tally_copy_in(context, target, host, bytes, error) bind(C,name="tally_copy_in")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: target
      type(c_ptr), value :: host
      integer(c_int64_t), value :: bytes
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_copy_in
    end function
    function c_tally_copy_out(context, host, target, bytes, error) bind(C,name="tally_copy_out")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: host
      type(c_ptr), value :: target
      integer(c_int64_t), value :: bytes
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_copy_out
    end function
    function c_tally_result_create(plan, result, error) bind(C,name="tally_result_create")
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(inout) :: result
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_create
    end function
    subroutine c_tally_result_destroy(result) bind(C,name="tally_result_destroy")
      import
      type(c_ptr), value :: result
    end subroutine
    subroutine c_tally_result_reset(result) bind(C,name="tally_result_reset")
      import
      type(c_ptr), value :: result
    end subroutine
    function c_tally_reduce(context, blocks, params, result, error) bind(C,name="tally_reduce")
      import
      type(c_ptr), value :: context
      type(c_ptr), value :: blocks
      type(c_tally_value), intent(in), optional :: params(*)
      type(c_ptr), value :: result
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_reduce
    end function
    function c_tally_result_merge(into, from, error) bind(C,name="tally_result_merge")
      import
      type(c_ptr), value :: into
      type(c_ptr), value :: from
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_merge
    end function
    function c_tally_result_packed_size(result) bind(C,name="tally_result_packed_size")
      import
      type(c_ptr), value :: result
      integer(c_int64_t) :: c_tally_result_packed_size
    end function
    function c_tally_result_pack(result, bytes, size, error) bind(C,name="tally_result_pack")
      import
      type(c_ptr), value :: result
      type(c_ptr), value :: bytes
      integer(c_int64_t), value :: size
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_pack
    end function
    function c_tally_result_unpack(result, bytes, size, error) bind(C,name="tally_result_unpack")
      import
      type(c_ptr), value :: result
      type(c_ptr), value :: bytes
      integer(c_int64_t), value :: size
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_unpack
    end function
    function c_tally_result_real(result, name, value, error) bind(C,name="tally_result_real")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      real(c_double), intent(inout), optional :: value
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_real
    end function
    function c_tally_result_integer(result, name, value, error) &
        bind(C,name="tally_result_integer")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int64_t), intent(inout), optional :: value
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_integer
    end function
    function c_tally_result_unsigned(result, name, value, error) &
        bind(C,name="tally_result_unsigned")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_ptr), value :: value
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_unsigned
    end function
    function c_tally_result_position(result, name, position, error) &
        bind(C,name="tally_result_position")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_tally_position), intent(inout), optional :: position
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_position
    end function
    function c_tally_result_wide(result, name, high, low, error) bind(C,name="tally_result_wide")
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int64_t), intent(inout), optional :: high
      type(c_ptr), value :: low
      type(c_tally_error), intent(inout), optional :: error
      integer(c_int) :: c_tally_result_wide
    end function
  end interface
end module
