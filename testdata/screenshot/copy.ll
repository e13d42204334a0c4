; RUN: llc -O1 -mtriple=aarch64 < %s | FileCheck %s

define void @copy(ptr %to, ptr %from, i64 %size) nounwind {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  ret void
}
