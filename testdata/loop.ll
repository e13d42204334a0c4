; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s --check-prefix=GCN
; RUN: llc -mtriple=aarch64 < %s | FileCheck %s --check-prefix=A64
; RUN: llc -mtriple=riscv64 -mattr=+m < %s | FileCheck %s --check-prefix=RV

declare void @sink(i32, i32)

define i32 @halves(ptr addrspace(1) %p) nounwind {
  %pair = load volatile <2 x i32>, ptr addrspace(1) %p
  %low = extractelement <2 x i32> %pair, i32 0
  %high = extractelement <2 x i32> %pair, i32 1
  %r = sub i32 %low, %high
  ret i32 %r
}

define i32 @sum(ptr addrspace(1) %p, i32 %n) nounwind {
entry:
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %exit, label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %total = phi i32 [ 1, %entry ], [ %more, %loop ]
  %value = load volatile i32, ptr addrspace(1) %p
  %more = mul i32 %total, %value
  %next = add i32 %i, -1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  %r = phi i32 [ 7, %entry ], [ %more, %loop ]
  ret i32 %r
}

define void @pass(i32 %a, i32 %b) nounwind {
  %x = add i32 %a, 3
  %y = xor i32 %b, 4
  tail call void @sink(i32 %x, i32 %y)
  ret void
}
