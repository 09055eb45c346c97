// The checks that a guarded kernel calls. `engine/jobs/kernel.py` lays out the words that they use.
//
// The kernel never holds a real address. Buffer n seems to begin at (n << 40) + (1 << 39), and
// `access` turns that into the real place only if the whole access is inside the buffer.
//
// A clock ticks for each thread of a parallel loop, and each element has a shadow of three words:
// when it was last written, when it was read, and which op wrote it. An earlier access was another
// thread's if it lies between the start of a loop that still runs and that of its current thread.
//
// Words: 0 why it stopped, 1 at which op, 2 to 4 details, 5 the clock, 6 how many loops run,
// 7 how many buffers there are, from 8 two for each loop, from 72 five for each buffer.

llvm.mlir.global internal @irlens.guard.words(0 : i64) : i64
llvm.func @_exit(i32)
llvm.func @memcmp(!llvm.ptr, !llvm.ptr, i64) -> i32

func.func private @irlens.guard.begin(%words: !llvm.ptr) {
  %kept = llvm.mlir.addressof @irlens.guard.words : !llvm.ptr
  llvm.store %words, %kept : !llvm.ptr, !llvm.ptr
  return
}

func.func private @irlens.guard.words_at(%number: i64) -> !llvm.ptr {
  %kept = llvm.mlir.addressof @irlens.guard.words : !llvm.ptr
  %words = llvm.load %kept : !llvm.ptr -> !llvm.ptr
  %word = llvm.getelementptr %words[%number] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  return %word : !llvm.ptr
}

func.func private @irlens.guard.get(%base: !llvm.ptr, %number: i64) -> i64 {
  %word = llvm.getelementptr %base[%number] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %value = llvm.load %word : !llvm.ptr -> i64
  return %value : i64
}

func.func private @irlens.guard.set(%base: !llvm.ptr, %number: i64, %value: i64) {
  %word = llvm.getelementptr %base[%number] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  llvm.store %value, %word : i64, !llvm.ptr
  return
}

// Unless `holds`, say why and end the process, which was forked for this one call.
func.func private @irlens.guard.require(%holds: i1, %why: i64, %op: i64, %a: i64, %b: i64, %c: i64) {
  scf.if %holds {
  } else {
    %0 = arith.constant 0 : i64
    %1 = arith.constant 1 : i64
    %2 = arith.constant 2 : i64
    %3 = arith.constant 3 : i64
    %4 = arith.constant 4 : i64
    %words = func.call @irlens.guard.words_at(%0) : (i64) -> !llvm.ptr
    func.call @irlens.guard.set(%words, %0, %why) : (!llvm.ptr, i64, i64) -> ()
    func.call @irlens.guard.set(%words, %1, %op) : (!llvm.ptr, i64, i64) -> ()
    func.call @irlens.guard.set(%words, %2, %a) : (!llvm.ptr, i64, i64) -> ()
    func.call @irlens.guard.set(%words, %3, %b) : (!llvm.ptr, i64, i64) -> ()
    func.call @irlens.guard.set(%words, %4, %c) : (!llvm.ptr, i64, i64) -> ()
    %status = arith.constant 0 : i32
    llvm.call @_exit(%status) : (i32) -> ()
  }
  return
}

// `change` is 1 before a parallel loop, 0 at the start of each of its threads, and -1 after it.
func.func private @irlens.guard.tick(%change: i64) {
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %2 = arith.constant 2 : i64
  %5 = arith.constant 5 : i64
  %6 = arith.constant 6 : i64
  %32 = arith.constant 32 : i64
  %words = func.call @irlens.guard.words_at(%0) : (i64) -> !llvm.ptr
  %then = func.call @irlens.guard.get(%words, %5) : (!llvm.ptr, i64) -> i64
  %now = arith.addi %then, %1 : i64
  func.call @irlens.guard.set(%words, %5, %now) : (!llvm.ptr, i64, i64) -> ()
  %outer = func.call @irlens.guard.get(%words, %6) : (!llvm.ptr, i64) -> i64
  %depth = arith.addi %outer, %change : i64
  %has_room = arith.cmpi ule, %depth, %32 : i64
  func.call @irlens.guard.require(%has_room, %5, %0, %0, %0, %0) : (i1, i64, i64, i64, i64, i64) -> ()
  func.call @irlens.guard.set(%words, %6, %depth) : (!llvm.ptr, i64, i64) -> ()
  %twice = arith.muli %depth, %2 : i64
  %loop_start = arith.addi %twice, %6 : i64
  %thread_start = arith.addi %loop_start, %1 : i64
  %begins = arith.cmpi eq, %change, %1 : i64
  %which = arith.select %begins, %loop_start, %thread_start : i64
  %goes_on = arith.cmpi sge, %change, %0 : i64
  scf.if %goes_on {
    func.call @irlens.guard.set(%words, %which, %now) : (!llvm.ptr, i64, i64) -> ()
  }
  return
}

func.func private @irlens.guard.by_another_thread(%words: !llvm.ptr, %when: i32) -> i1 {
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %6 = arith.constant 6 : i64
  %no = arith.constant false
  %time = arith.extui %when : i32 to i64
  %depth = func.call @irlens.guard.get(%words, %6) : (!llvm.ptr, i64) -> i64
  %loops = llvm.getelementptr %words[8] : (!llvm.ptr) -> !llvm.ptr, i64
  %any = scf.for %level = %0 to %depth step %1 iter_args(%so_far = %no) -> i1 : i64 {
    %loop = llvm.getelementptr %loops[%level] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x i64>
    %next = llvm.getelementptr %loop[1] : (!llvm.ptr) -> !llvm.ptr, i64
    %loop_start = llvm.load %loop : !llvm.ptr -> i64
    %thread_start = llvm.load %next : !llvm.ptr -> i64
    %in_loop = arith.cmpi uge, %time, %loop_start : i64
    %before = arith.cmpi ult, %time, %thread_start : i64
    %here = arith.andi %in_loop, %before : i1
    %found = arith.ori %so_far, %here : i1
    scf.yield %found : i1
  }
  return %any : i1
}

// A buffer's words: its real address, its bytes, the log2 of an element's bytes, the address of
// its shadow, and the most bytes that it has room for.
func.func private @irlens.guard.buffer(%number: i64) -> !llvm.ptr {
  %72 = arith.constant 72 : i64
  %first = func.call @irlens.guard.words_at(%72) : (i64) -> !llvm.ptr
  %buffer = llvm.getelementptr %first[%number] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<5 x i64>
  return %buffer : !llvm.ptr
}

// In place of an alloca, each of which has a buffer of its own.
func.func private @irlens.guard.allocate(%number: i64, %bytes: i64, %op: i64) -> i64 {
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %3 = arith.constant 3 : i64
  %4 = arith.constant 4 : i64
  %5 = arith.constant 5 : i64
  %12 = arith.constant 12 : i64
  %40 = arith.constant 40 : i64
  %half = arith.constant 0x8000000000 : i64
  %nothing = arith.constant 0 : i8
  %buffer = func.call @irlens.guard.buffer(%number) : (i64) -> !llvm.ptr
  %room = func.call @irlens.guard.get(%buffer, %4) : (!llvm.ptr, i64) -> i64
  %fits = arith.cmpi ule, %bytes, %room : i64
  func.call @irlens.guard.require(%fits, %5, %op, %0, %0, %0) : (i1, i64, i64, i64, i64, i64) -> ()
  func.call @irlens.guard.set(%buffer, %1, %bytes) : (!llvm.ptr, i64, i64) -> ()
  %real = llvm.load %buffer : !llvm.ptr -> !llvm.ptr
  "llvm.intr.memset"(%real, %nothing, %bytes) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %shadow_at = func.call @irlens.guard.get(%buffer, %3) : (!llvm.ptr, i64) -> i64
  %shadow = llvm.inttoptr %shadow_at : i64 to !llvm.ptr
  %shadow_bytes = arith.muli %bytes, %12 : i64
  "llvm.intr.memset"(%shadow, %nothing, %shadow_bytes) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
  %high = arith.shli %number, %40 : i64
  %address = arith.addi %high, %half : i64
  return %address : i64
}

// `mode` is 0 to read, 1 to write, and 2 for an atomic update whose order does not matter.
// `new` is null, or holds what will be written: threads may all write the same value.
func.func private @irlens.guard.access(%address: i64, %bytes: i64, %mode: i64, %new: !llvm.ptr, %op: i64) -> !llvm.ptr {
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %2 = arith.constant 2 : i64
  %3 = arith.constant 3 : i64
  %5 = arith.constant 5 : i64
  %7 = arith.constant 7 : i64
  %40 = arith.constant 40 : i64
  %half = arith.constant 0x8000000000 : i64
  %words = func.call @irlens.guard.words_at(%0) : (i64) -> !llvm.ptr

  // Buffer 0 is empty, and stands for an address that is in none.
  %count = func.call @irlens.guard.get(%words, %7) : (!llvm.ptr, i64) -> i64
  %named = arith.shrui %address, %40 : i64
  %exists = arith.cmpi ult, %named, %count : i64
  %number = arith.select %exists, %named, %0 : i64
  %buffer = func.call @irlens.guard.buffer(%number) : (i64) -> !llvm.ptr
  %high = arith.shli %number, %40 : i64
  %start = arith.addi %high, %half : i64
  %offset = arith.subi %address, %start : i64
  %size = func.call @irlens.guard.get(%buffer, %1) : (!llvm.ptr, i64) -> i64
  %left = arith.subi %size, %offset : i64
  %begins_inside = arith.cmpi ule, %offset, %size : i64
  %ends_inside = arith.cmpi ule, %bytes, %left : i64
  %inside = arith.andi %begins_inside, %ends_inside : i1
  func.call @irlens.guard.require(%inside, %1, %op, %number, %offset, %size) : (i1, i64, i64, i64, i64, i64) -> ()
  %memory = llvm.load %buffer : !llvm.ptr -> !llvm.ptr
  %real = llvm.getelementptr %memory[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8

  %log2 = func.call @irlens.guard.get(%buffer, %2) : (!llvm.ptr, i64) -> i64
  %element = arith.shli %1, %log2 : i64
  %spare = arith.subi %element, %1 : i64
  %end = arith.addi %offset, %bytes : i64
  %rounded_up = arith.addi %end, %spare : i64
  %first = arith.shrui %offset, %log2 : i64
  %last = arith.shrui %rounded_up, %log2 : i64
  %shadows_at = func.call @irlens.guard.get(%buffer, %3) : (!llvm.ptr, i64) -> i64
  %shadows = llvm.inttoptr %shadows_at : i64 to !llvm.ptr
  %clock = func.call @irlens.guard.get(%words, %5) : (!llvm.ptr, i64) -> i64
  %now = arith.trunci %clock : i64 to i32
  %writer = arith.trunci %op : i64 to i32
  %reads = arith.cmpi eq, %mode, %0 : i64
  %is_plain = arith.cmpi ne, %mode, %2 : i64
  scf.for %at = %first to %last step %1 : i64 {
    %written_at = llvm.getelementptr %shadows[%at] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<3 x i32>
    %read_at = llvm.getelementptr %written_at[1] : (!llvm.ptr) -> !llvm.ptr, i32
    %writer_at = llvm.getelementptr %written_at[2] : (!llvm.ptr) -> !llvm.ptr, i32
    %written = llvm.load %written_at : !llvm.ptr -> i32
    %read = llvm.load %read_at : !llvm.ptr -> i32
    %other_wrote = func.call @irlens.guard.by_another_thread(%words, %written) : (!llvm.ptr, i32) -> i1
    %other_read = func.call @irlens.guard.by_another_thread(%words, %read) : (!llvm.ptr, i32) -> i1
    %after_write = arith.andi %other_wrote, %is_plain : i1
    %clashes = scf.if %reads -> i1 {
      %kept = arith.select %other_read, %read, %now : i32
      llvm.store %kept, %read_at : i32, !llvm.ptr
      scf.yield %after_write : i1
    } else {
      llvm.store %now, %written_at : i32, !llvm.ptr
      llvm.store %writer, %writer_at : i32, !llvm.ptr
      %either = arith.ori %after_write, %other_read : i1
      scf.yield %either : i1
    }
    scf.if %clashes {
      %null = llvm.mlir.zero : !llvm.ptr
      %is_known = llvm.icmp "ne" %new, %null : !llvm.ptr
      %is_same = scf.if %is_known -> i1 {
        %order = llvm.call @memcmp(%real, %new, %bytes) : (!llvm.ptr, !llvm.ptr, i64) -> i32
        %equal = arith.constant 0 : i32
        %same = arith.cmpi eq, %order, %equal : i32
        scf.yield %same : i1
      } else {
        scf.yield %is_known : i1
      }
      func.call @irlens.guard.require(%is_same, %3, %op, %number, %offset, %size) : (i1, i64, i64, i64, i64, i64) -> ()
    }
  }
  return %real : !llvm.ptr
}
