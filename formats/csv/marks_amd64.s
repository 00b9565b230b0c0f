//go:build !purego

#include "textflag.h"

// MARK leaves in out a bit for each of the 16 bytes at offset(SI) that equals the byte repeated in one of X0 to X4.
#define MARK(offset, out) \
	MOVOU    offset(SI), X5 \
	MOVO     X5, X6         \
	PCMPEQB  X0, X6         \
	MOVO     X5, X7         \
	PCMPEQB  X1, X7         \
	POR      X7, X6         \
	MOVO     X5, X7         \
	PCMPEQB  X2, X7         \
	POR      X7, X6         \
	MOVO     X5, X7         \
	PCMPEQB  X3, X7         \
	POR      X7, X6         \
	PCMPEQB  X4, X5         \
	POR      X5, X6         \
	PMOVMSKB X6, out

// func markBlocksSSE2(marks []uint64, text []byte, a, b, c uint64)
TEXT ·markBlocksSSE2(SB), NOSPLIT, $0-72
	MOVQ marks_base+0(FP), DI
	MOVQ marks_len+8(FP), CX
	MOVQ text_base+24(FP), SI
	MOVQ a+48(FP), X0
	MOVQ b+56(FP), X1
	MOVQ c+64(FP), X2
	MOVQ $0x0A0A0A0A0A0A0A0A, AX
	MOVQ AX, X3
	MOVQ $0x0D0D0D0D0D0D0D0D, AX
	MOVQ AX, X4
	PUNPCKLQDQ X0, X0
	PUNPCKLQDQ X1, X1
	PUNPCKLQDQ X2, X2
	PUNPCKLQDQ X3, X3
	PUNPCKLQDQ X4, X4
	TESTQ CX, CX
	JZ    done

block:
	MARK(0, AX)
	MARK(16, BX)
	MARK(32, DX)
	MARK(48, R8)
	SHLQ $16, BX
	SHLQ $32, DX
	SHLQ $48, R8
	ORQ  BX, AX
	ORQ  R8, DX
	ORQ  DX, AX
	MOVQ AX, (DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block

done:
	RET
