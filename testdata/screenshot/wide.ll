; RUN: llc -mtriple=aarch64 < %s | FileCheck %s

define void @store_i256(ptr %to, i256 %value) {
  store i256 %value, ptr %to
  ret void
}

define void @store_i128(ptr %to, i128 %value) {
  store i128 %value, ptr %to
  ret void
}

define i128 @load_i128(ptr %unused, ptr %also_unused, ptr %from) {
  %value = load i128, ptr %from
  ret i128 %value
}

define void @clear(ptr %to) {
  %second = getelementptr i32, ptr %to, i64 1
  store i32 0, ptr %to
  store i32 0, ptr %second
  ret void
}
