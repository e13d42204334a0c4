; RUN: llc -mtriple=aarch64 < %s | FileCheck %s

define i64 @area(ptr %p) nounwind {
  %q = getelementptr i64, ptr %p, i64 1
  %w = load i64, ptr %p
  %h = load i64, ptr %q
  %r = mul i64 %w, %h
  ret i64 %r
}
