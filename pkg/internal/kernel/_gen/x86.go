package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

var (
	avx512 = &target{name: "AVX512", lanes: 16, parts: 1, frame: 8, registers: [3]int{14, 32, 7}, mask: predicate, fold: foldX86, print: printX86}
	avx2   = &target{name: "AVX2", lanes: 8, parts: 2, frame: 8, registers: [3]int{14, 16, 0}, mask: vector, fold: foldX86, print: printX86}
)

var (
	x86Integers = strings.Fields("AX BX CX DX SI DI R8 R9 R10 R11 R12 R13 R14 R15")
	x86Jumps    = map[string]string{"<": "JLT", "<=": "JLE", "==": "JEQ", "!=": "JNE", ">=": "JGE", ">": "JGT"}
	x86Binary   = map[string]string{
		"add": "VADDPS", "sub": "VSUBPS", "mul": "VMULPS", "div": "VDIVPS", "min": "VMINPS", "max": "VMAXPS",
		"and": "VANDPS", "xor": "VXORPS", "addBits": "VPADDD", "greaterBits": "VPCMPGTD",
		"add64": "VADDPD",
	}
	x86Fused = map[string]string{
		"addProduct": "VFMADD231PS", "subProduct": "VFNMADD231PS",
		"addProduct64": "VFMADD231PD",
	}
)

// x86Forms spells the operations that need no decision. {d} is the result,
// {0} to {2} the operands, {m} memory, {n} the number and {l} the label.
// {dx} and {0x} are a vector's low four lanes.
var x86Forms = map[string]string{
	"int":            "MOVQ ${n}, {d}",
	"loadInt":        "MOVQ {m}, {d}",
	"storeInt":       "MOVQ {0}, {m}",
	"address":        "LEAQ {m}, {d}",
	"prefetch":       "PREFETCHT0 {m}",
	"label":          "{l}:",
	"jump":           "JMP {l}",
	"return":         "VZEROUPPER; RET",
	"flushDenormals": "STMXCSR (SP); MOVL (SP), AX; ORL $0x8040, AX; MOVL AX, 4(SP); LDMXCSR 4(SP)",
	"keepDenormals":  "LDMXCSR (SP)",
	"zero":           "VXORPS {dx}, {dx}, {dx}",
	"load":           "VMOVUPS {m}, {d}",
	"broadcast":      "VBROADCASTSS {m}, {d}",
	"broadcast64":    "VBROADCASTSD {m}, {d}",
	"widen":          "VCVTPS2PD {m}, {d}",
	"store":          "VMOVUPS {0}, {m}",
	"storeFirst":     "VMOVSS {0x}, {m}",
	"sqrt":           "VSQRTPS {0}, {d}",
	"float":          "VCVTDQ2PS {0}, {d}",
	"shiftLeft":      "VPSLLD ${n}, {0}, {d}",
	"shiftRight":     "VPSRLD ${n}, {0}, {d}",
	"greater":        "VCMPPS $0x1e, {1}, {0}, {d}",
	"swap 1":         "VPERMILPS $0xb1, {0}, {d}",
	"swap 2":         "VPERMILPS $0x4e, {0}, {d}",
	"evens 1":        "VSHUFPS $0x88, {1}, {0}, {d}",
	"odds 1":         "VSHUFPS $0xdd, {1}, {0}, {d}",
	"evens 2":        "VSHUFPS $0x44, {1}, {0}, {d}",
	"odds 2":         "VSHUFPS $0xee, {1}, {0}, {d}",

	"AVX512 spread":    "VPBROADCASTD {0}, {d}",
	"AVX512 loadPart":  "VMOVUPS.Z {m}, {0}, {d}",
	"AVX512 storePart": "VMOVUPS {0}, {1}, {m}",
	"AVX512 choose":    "VBLENDMPS {1}, {2}, {0}, {d}",
	"AVX512 swap 4":    "VSHUFF32X4 $0xb1, {0}, {0}, {d}",
	"AVX512 swap 8":    "VSHUFF32X4 $0x4e, {0}, {0}, {d}",
	"AVX512 evens 4":   "VSHUFF32X4 $0x88, {1}, {0}, {d}",
	"AVX512 odds 4":    "VSHUFF32X4 $0xdd, {1}, {0}, {d}",
	"AVX512 evens 8":   "VSHUFF32X4 $0x44, {1}, {0}, {d}",
	"AVX512 odds 8":    "VSHUFF32X4 $0xee, {1}, {0}, {d}",

	"AVX2 spread":    "VMOVQ {0}, {dx}; VPBROADCASTD {dx}, {d}",
	"AVX2 loadPart":  "VMASKMOVPS {m}, {0}, {d}",
	"AVX2 storePart": "VMASKMOVPS {0}, {1}, {m}",
	"AVX2 choose":    "VBLENDVPS {0}, {1}, {2}, {d}",
	"AVX2 swap 4":    "VPERM2F128 $0x01, {0}, {0}, {d}",
	"AVX2 evens 4":   "VPERM2F128 $0x20, {1}, {0}, {d}",
	"AVX2 odds 4":    "VPERM2F128 $0x31, {1}, {0}, {d}",
}

func foldX86(t *target, load, user *instruction) bool {
	spread := load.op == "broadcast" && t.lanes == 16 && load.mem.base != nil
	i := slices.Index(user.src, load.dst)
	_, binary := x86Binary[user.op]
	_, fused := x86Fused[user.op]
	commutes := user.op == "add" || user.op == "mul"
	takesMemory := fused || commutes || binary && i == 1
	if load.op != "load" && !spread || !takesMemory {
		return false
	}
	user.src[i], user.mem, user.spread = nil, load.mem, spread
	if last := len(user.src) - 1; i == last-1 {
		user.src[i], user.src[last] = user.src[last], nil
	}
	return true
}

func printX86(t *target, in *instruction) []string {
	name := func(v *value) string {
		switch {
		case v == nil:
			return x86Memory(in.mem)
		case v.class == integer:
			return x86Integers[v.register]
		case v.class == predicate:
			return fmt.Sprint("K", v.register+1)
		case t.lanes == 16:
			return fmt.Sprint("Z", v.register)
		}
		return fmt.Sprint("Y", v.register)
	}
	pairs := []string{"{n}", fmt.Sprint(in.number), "{l}", in.label, "{m}", name(nil)}
	if in.dst != nil {
		pairs = append(pairs, "{d}", name(in.dst), "{dx}", fmt.Sprint("X", in.dst.register))
	}
	for i, v := range in.src {
		pairs = append(pairs, fmt.Sprintf("{%d}", i), name(v))
		if v != nil {
			pairs = append(pairs, fmt.Sprintf("{%dx}", i), fmt.Sprint("X", v.register))
		}
	}
	return fill(x86Form(t, in), pairs)
}

// fill puts operands into a form and splits it into lines.
func fill(form string, pairs []string) []string {
	if form == "" {
		return nil
	}
	return strings.Split(strings.NewReplacer(pairs...).Replace(form), "; ")
}

// overwrites reports whether the result goes to operand i's register.
func (in *instruction) overwrites(i int) bool {
	v := in.src[i]
	return v != nil && v.class == in.dst.class && v.register == in.dst.register
}

func x86Form(t *target, in *instruction) string {
	suffix := ""
	if in.spread {
		suffix = ".BCST"
	}
	if op, ok := x86Binary[in.op]; ok {
		return op + suffix + " {1}, {0}, {d}"
	}
	if op, ok := x86Fused[in.op]; ok {
		return x86FusedForm(in, op, suffix)
	}
	switch in.op {
	case "move":
		if in.overwrites(0) {
			return ""
		} else if in.dst.class == integer {
			return "MOVQ {0}, {d}"
		}
		return "VMOVAPS {0}, {d}"
	case "minus":
		if in.overwrites(1) && !in.overwrites(0) {
			return "NEGQ {d}; ADDQ {0}, {d}"
		}
		return "MOVQ {0}, {d}; SUBQ {1}, {d}"
	case "times":
		if in.overwrites(1) {
			return "IMULQ {0}, {d}"
		}
		return "MOVQ {0}, {d}; IMULQ {1}, {d}"
	case "branch":
		if len(in.src) == 1 {
			return "CMPQ {0}, ${n}; " + x86Jumps[in.relation] + " {l}"
		}
		return "CMPQ {0}, {1}; " + x86Jumps[in.relation] + " {l}"
	}
	return lookUp(x86Forms, t, in)
}

func lookUp(forms map[string]string, t *target, in *instruction) string {
	numbered := fmt.Sprint(in.op, " ", in.number)
	for _, key := range []string{in.op, numbered, t.name + " " + in.op, t.name + " " + numbered} {
		if form, ok := forms[key]; ok {
			return form
		}
	}
	log.Fatalf("%s has no %s", t.name, in.op)
	return ""
}

// x86FusedForm picks, of the three forms of {0} ± {1}×{2}, one that overwrites the right register.
func x86FusedForm(in *instruction, op, suffix string) string {
	form := func(order string) string { return strings.Replace(op, "231", order, 1) + suffix }
	switch {
	case in.overwrites(0):
		return form("231") + " {2}, {1}, {d}"
	case in.overwrites(1) && in.src[2] == nil:
		return form("132") + " {2}, {0}, {d}"
	case in.overwrites(1):
		return form("213") + " {0}, {2}, {d}"
	case in.overwrites(2):
		return form("213") + " {0}, {1}, {d}"
	case in.src[0] != nil:
		return "VMOVAPS {0}, {d}; " + form("231") + " {2}, {1}, {d}"
	case in.spread:
		return "VBROADCASTSS {0}, {d}; " + op + " {2}, {1}, {d}"
	}
	return "VMOVUPS {0}, {d}; " + op + " {2}, {1}, {d}"
}

func x86Memory(m *Mem) string {
	if m == nil {
		return ""
	}
	text := m.displacement()
	if m.base != nil {
		text += "(" + x86Integers[m.base.register] + ")"
	}
	if m.index != nil {
		text += "(" + x86Integers[m.index.register] + fmt.Sprintf("*%d)", 1<<m.shift)
	}
	return text
}
