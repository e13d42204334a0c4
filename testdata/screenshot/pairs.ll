; RUN: llc -mtriple=aarch64 < %s | FileCheck %s

define void @set_point(ptr %point, i64 %x, i64 %y) {
  %second = getelementptr i64, ptr %point, i64 1
  store i64 %x, ptr %point
  store i64 %y, ptr %second
  ret void
}

define void @set_range(ptr %range, i64 %low, i64 %high) {
  %second = getelementptr i64, ptr %range, i64 1
  store i64 %low, ptr %range
  store i64 %high, ptr %second
  ret void
}

define i64 @area(ptr %size) {
  %second = getelementptr i64, ptr %size, i64 1
  %width = load i64, ptr %size
  %height = load i64, ptr %second
  %area = mul i64 %width, %height
  ret i64 %area
}

define i64 @length(ptr %range) {
  %second = getelementptr i64, ptr %range, i64 1
  %low = load i64, ptr %range
  %high = load i64, ptr %second
  %length = sub i64 %high, %low
  ret i64 %length
}
