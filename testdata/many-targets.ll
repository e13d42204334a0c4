; RUN: llc -mtriple=aarch64 < %s | FileCheck %s --check-prefix=A64
; RUN: llc -mtriple=arm64-apple-macos < %s | FileCheck %s --check-prefix=MACHO
; RUN: llc -mtriple=armv7-linux-gnueabi < %s | FileCheck %s --check-prefix=ARM
; RUN: llc -mtriple=thumbv7-apple-ios < %s | FileCheck %s --check-prefix=THUMB
; RUN: llc -mtriple=amdgcn < %s | FileCheck %s --check-prefix=GCN
; RUN: llc -mtriple=r600 < %s | FileCheck %s --check-prefix=R600
; RUN: llc -mtriple=loongarch64 < %s | FileCheck %s --check-prefix=LA
; RUN: llc -mtriple=powerpc64le < %s | FileCheck %s --check-prefix=PPC
; RUN: llc -mtriple=powerpc64-ibm-aix < %s | FileCheck %s --check-prefix=AIX
; RUN: llc -mtriple=mips < %s | FileCheck %s --check-prefix=MIPS
; RUN: llc -mtriple=s390x < %s | FileCheck %s --check-prefix=Z
; RUN: llc -mtriple=bpf < %s | FileCheck %s --check-prefix=BPF
; RUN: llc -mtriple=lanai < %s | FileCheck %s --check-prefix=LANAI
; RUN: llc -mtriple=hexagon < %s | FileCheck %s --check-prefix=HEX
; RUN: llc -mtriple=sparc < %s | FileCheck %s --check-prefix=SPARC
; RUN: llc -mtriple=avr < %s | FileCheck %s --check-prefix=AVR
; RUN: llc -mtriple=msp430 < %s | FileCheck %s --check-prefix=MSP
; RUN: llc -mtriple=wasm32 < %s | FileCheck %s --check-prefix=WASM
; RUN: llc -mtriple=nvptx64 < %s | FileCheck %s --check-prefix=PTX
; RUN: llc -mtriple=ve < %s | FileCheck %s --check-prefix=VE
; RUN: llc -mtriple=xcore < %s | FileCheck %s --check-prefix=XCORE
; RUN: llc -mtriple=i686-windows-msvc < %s | FileCheck %s --check-prefix=WIN

define void @nothing() nounwind {
  ret void
}
