package main

import (
	"cmp"
	"fmt"
	"strings"
)

// V31 and R17 are scratch. The platform and Go reserve R18 and R26 upwards.
var neon = &target{name: "NEON", lanes: 4, parts: 1, registers: [3]int{23, 31, 0}, mask: vector, print: printNEON}

var neonJumps = map[string]string{"<": "BLT", "<=": "BLE", "==": "BEQ", "!=": "BNE", ">=": "BGE", ">": "BGT"}

// neonWords encodes what Go's assembler lacks.
var neonWords = map[string]struct {
	name string
	word uint32
}{
	"add": {"FADD", 0x4e20d400}, "sub": {"FSUB", 0x4ea0d400},
	"mul": {"FMUL", 0x6e20dc00}, "div": {"FDIV", 0x6e20fc00},
	"min": {"FMIN", 0x4ea0f400}, "max": {"FMAX", 0x4e20f400},
	"sqrt": {"FSQRT", 0x6ea1f800}, "float": {"SCVTF", 0x4e21d800},
	"greater": {"FCMGT", 0x6ea0e400},
	"add64":   {"FADD", 0x4e60d400},
	"widen":   {"FCVTL", 0x0e617800},
}

// neonForms is like x86Forms, but a vector operand is only its register's
// number, and {a} puts the address of {m} in R17. A mask is a count of lanes.
var neonForms = map[string]string{
	"int":            "MOVD ${n}, {d}",
	"loadInt":        "MOVD {m}, {d}",
	"storeInt":       "MOVD {0}, {m}",
	"minus":          "SUB {1}, {0}, {d}",
	"times":          "MUL {1}, {0}, {d}",
	"prefetch":       "{a}; PRFM (R17), PLDL1KEEP",
	"label":          "{l}:",
	"jump":           "B {l}",
	"return":         "RET",
	"flushDenormals": "",
	"keepDenormals":  "",
	"zero":           "VEOR V{d}.B16, V{d}.B16, V{d}.B16",
	"load":           "FMOVQ {m}, F{d}",
	"store":          "FMOVQ F{0}, {m}",
	"storeFirst":     "FMOVS F{0}, {m}",
	"broadcast":      "{a}; VLD1R (R17), [V{d}.S4]",
	"broadcast64":    "{a}; VLD1R (R17), [V{d}.D2]",
	"loadHalf":       "FMOVD {m}, F{d}",
	"and":            "VAND V{1}.B16, V{0}.B16, V{d}.B16",
	"xor":            "VEOR V{1}.B16, V{0}.B16, V{d}.B16",
	"addBits":        "VADD V{1}.S4, V{0}.S4, V{d}.S4",
	"shiftLeft":      "VSHL ${n}, V{0}.S4, V{d}.S4",
	"shiftRight":     "VUSHR ${n}, V{0}.S4, V{d}.S4",
	"swap 1":         "VREV64 V{0}.S4, V{d}.S4",
	"swap 2":         "VEXT $8, V{0}.B16, V{0}.B16, V{d}.B16",
	"evens 1":        "VUZP1 V{1}.S4, V{0}.S4, V{d}.S4",
	"odds 1":         "VUZP2 V{1}.S4, V{0}.S4, V{d}.S4",
	"evens 2":        "VUZP1 V{1}.D2, V{0}.D2, V{d}.D2",
	"odds 2":         "VUZP2 V{1}.D2, V{0}.D2, V{d}.D2",
	"loadPart": "{a}; VEOR V{d}.B16, V{d}.B16, V{d}.B16; " +
		byLane("{0}", "VLD1 (R17), [V{d}.S4]", "VLD1.P 4(R17), V{d}.S[%d]"),
	"storePart": "{a}; " + byLane("{1}", "VST1 [V{0}.S4], (R17)", "VST1.P V{0}.S[%d], 4(R17)"),
}

// neonInPlace holds the operations that overwrite their first operand, {t}.
var neonInPlace = map[string]string{
	"addProduct":   "VFMLA V{2}.S4, V{1}.S4, V{t}.S4",
	"subProduct":   "VFMLS V{2}.S4, V{1}.S4, V{t}.S4",
	"addProduct64": "VFMLA V{2}.D2, V{1}.D2, V{t}.D2",
	"choose":       "VBSL V{2}.B16, V{1}.B16, V{t}.B16",
}

// byLane moves a whole vector if count allows, and otherwise a lane at a time.
func byLane(count, whole, lane string) string {
	form := "CMP $4, " + count + "; BLT {l}part; " + whole + "; B {l}; {l}part:"
	for i := range 3 {
		form += fmt.Sprintf("; CMP $%d, %s; BLE {l}; "+lane, i, count, i)
	}
	return form + "; {l}:"
}

func printNEON(t *target, in *instruction) []string {
	if w, ok := neonWords[in.op]; ok {
		word, operands := w.word|uint32(in.dst.register), fmt.Sprintf("V%d", in.dst.register)
		for i, v := range in.src {
			word |= uint32(v.register) << [...]int{5, 16}[i]
			operands = fmt.Sprintf("V%d, %s", v.register, operands)
		}
		return []string{fmt.Sprintf("WORD $0x%08x // %s %s", word, w.name, operands)}
	}
	form := neonForm(t, in)
	pairs := []string{"{n}", fmt.Sprint(in.number), "{l}", in.label}
	if in.dst != nil {
		pairs = append(pairs, "{d}", neonName(in.dst))
	}
	for i, v := range in.src {
		pairs = append(pairs, fmt.Sprintf("{%d}", i), neonName(v))
	}
	if m := in.mem; m != nil {
		operand := m.displacement()
		if m.base != nil {
			pairs = append(pairs, "{a}", neonAddress(m, "R17"))
			base := neonName(m.base)
			if m.index != nil && strings.Contains(form, "{m}") {
				form, base = fmt.Sprintf("ADD %s<<%d, %s, R17; %s", neonName(m.index), m.shift, base, form), "R17"
			}
			operand += "(" + base + ")"
		}
		pairs = append(pairs, "{m}", operand)
	}
	return fill(form, pairs)
}

func neonForm(t *target, in *instruction) string {
	if form, ok := neonInPlace[in.op]; ok {
		on := func(register string) string { return strings.ReplaceAll(form, "{t}", register) }
		switch {
		case in.overwrites(0):
			return on("{d}")
		case in.overwrites(1) || in.overwrites(2):
			return "VMOV V{0}.B16, V31.B16; " + on("31") + "; VMOV V31.B16, V{d}.B16"
		}
		return "VMOV V{0}.B16, V{d}.B16; " + on("{d}")
	}
	switch {
	case in.op == "move" && in.overwrites(0):
		return ""
	case in.op == "move" && in.dst.class == integer:
		return "MOVD {0}, {d}"
	case in.op == "move":
		return "VMOV V{0}.B16, V{d}.B16"
	case in.op == "address":
		return neonAddress(in.mem, neonName(in.dst))
	case in.op == "load" && in.mem.base == nil:
		return "MOVD ${m}, R17; FMOVQ (R17), F{d}"
	case in.op == "broadcast" && in.mem.base == nil:
		return "FMOVS {m}, F{d}; VDUP V{d}.S[0], V{d}.S4"
	case in.op == "branch" && len(in.src) == 1:
		return "CMP ${n}, {0}; " + neonJumps[in.relation] + " {l}"
	case in.op == "branch":
		return "CMP {1}, {0}; " + neonJumps[in.relation] + " {l}"
	}
	return lookUp(neonForms, t, in)
}

// neonAddress computes the address of m into a register.
func neonAddress(m *Mem, to string) string {
	if m.index == nil {
		return fmt.Sprintf("ADD $%s, %s, %s", cmp.Or(m.displacement(), "0"), neonName(m.base), to)
	}
	form := fmt.Sprintf("ADD %s<<%d, %s, %s", neonName(m.index), m.shift, neonName(m.base), to)
	if offset := m.displacement(); offset != "" {
		form += fmt.Sprintf("; ADD $%s, %s", offset, to)
	}
	return form
}

func neonName(v *value) string {
	switch {
	case v.class == vector:
		return fmt.Sprint(v.register)
	case v.register < 16:
		return fmt.Sprint("R", v.register)
	}
	return fmt.Sprint("R", v.register+3)
}
