package main

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"slices"
)

// A class is a kind of register.
type class int

const (
	integer class = iota
	vector
	predicate // AVX-512's K registers
	constant  // not yet in a register
)

type value struct {
	class    class
	bits     uint32 // of a constant
	register int
	touches  int // reads and writes
	first    int // the instructions between which it is live
	last     int
}

type instruction struct {
	op       string
	dst      *value
	src      []*value // nil stands for mem
	mem      *Mem
	spread   bool // mem is one float, for every lane
	number   int
	relation string
	label    string
}

// values returns every register that the instruction reads or writes.
func (in *instruction) values() []*value {
	all := append(slices.Clone(in.src), in.dst)
	if in.mem != nil {
		all = append(all, in.mem.base, in.mem.index)
	}
	return slices.DeleteFunc(all, func(v *value) bool { return v == nil })
}

// A target is an instruction set.
type target struct {
	name      string
	lanes     int
	parts     int
	frame     int    // bytes of stack
	registers [3]int // by class
	mask      class  // of a comparison's result
	// fold makes a load an operand of its only user, if the target can.
	fold  func(t *target, load, user *instruction) bool
	print func(t *target, in *instruction) []string
}

func (f *Func) emit(in instruction) {
	f.code = append(f.code, &in)
	for _, v := range in.values() {
		v.touches++
	}
}

func (f *Func) define(c class, in instruction) *value {
	in.dst = &value{class: c}
	f.emit(in)
	return in.dst
}

// compile returns a kernel's assembly, with as many of its most used constants
// held in registers as will fit.
func compile(k description, t *target, table *constants) []string {
	wanted := describe(k, t, table, nil).wanted
	hold := slices.SortedFunc(maps.Keys(wanted), func(a, b uint32) int {
		return cmp.Or(wanted[b]-wanted[a], cmp.Compare(a, b))
	})
	for {
		f := describe(k, t, table, hold)
		f.merge()
		err := f.allocate()
		if err == nil {
			var lines []string
			for _, in := range f.code {
				lines = append(lines, t.print(t, in)...)
			}
			return lines
		}
		if len(hold) == 0 {
			log.Fatalf("%s%s: %v", k.name, t.name, err)
		}
		hold = hold[:len(hold)-1]
	}
}

func describe(k description, t *target, table *constants, hold []uint32) *Func {
	f := &Func{
		Lanes: t.lanes, Bytes: 4 * t.lanes, Registers: t.registers[vector],
		signature: k.signature, target: t, table: table,
		held: map[uint32]Vec{}, wanted: map[uint32]int{},
	}
	for _, bits := range hold {
		f.held[bits] = f.Load(table.place(bits))
	}
	k.body(f)
	if f.flushes {
		f.code = slices.Insert(f.code, 0, &instruction{op: "flushDenormals"})
		f.emit(instruction{op: "keepDenormals"})
	}
	f.emit(instruction{op: "return"})
	return f
}

// merge joins neighbouring instructions when only the second uses the first's
// result: an operation with the move that follows it, and a load with its user.
func (f *Func) merge() {
	var code []*instruction
	for _, in := range f.code {
		if n := len(code); n > 0 {
			before := code[n-1]
			if v := before.dst; v != nil && v.touches == 2 && slices.Contains(in.src, v) {
				if in.op == "move" {
					before.dst = in.dst
					continue
				}
				if f.target.fold != nil && f.target.fold(f.target, before, in) {
					code = code[:n-1]
				}
			}
		}
		code = append(code, in)
	}
	f.code = code
}

// measureLives finds where each value is live. One that enters a loop lives to its end.
func (f *Func) measureLives() {
	seen := map[*value]bool{}
	labels := map[string]int{}
	for i, in := range f.code {
		for _, v := range in.values() {
			if !seen[v] {
				seen[v], v.first = true, i
			}
			v.last = i
		}
		if in.op == "label" {
			labels[in.label] = i
		} else if top, backward := labels[in.label]; backward {
			for v := range seen {
				if v.first < top && v.last > top {
					v.last = i
				}
			}
		}
	}
}

// allocate gives out registers by linear scan. Nothing is ever spilled.
func (f *Func) allocate() error {
	f.measureLives()
	var owners [3][]*value
	for c, count := range f.target.registers {
		owners[c] = make([]*value, count)
	}
	for i, in := range f.code {
		v := in.dst
		if v == nil || v.first != i {
			continue
		}
		// An operand that dies here is the best home, as some instructions overwrite one.
		heirs := in.src
		if f.target == neon {
			heirs = heirs[:min(1, len(heirs))]
		}
		v.register = slices.IndexFunc(owners[v.class], func(o *value) bool { return o == nil || o.last < i })
		for _, s := range slices.Backward(heirs) {
			if s != nil && s.class == v.class && s.last == i {
				v.register = s.register
			}
		}
		if v.register < 0 {
			v.register = slices.IndexFunc(owners[v.class], func(o *value) bool { return o.last == i })
		}
		if v.register < 0 {
			kind := [...]string{"integer", "vector", "mask"}[v.class]
			return fmt.Errorf("out of %s registers at instruction %d (%s)", kind, i, in.op)
		}
		owners[v.class][v.register] = v
	}
	return nil
}

// constants is an assembly file's table of whole vectors.
type constants struct {
	bits    []uint32
	numbers bool
}

func (c *constants) place(bits uint32) Mem {
	if !slices.Contains(c.bits, bits) {
		c.bits = append(c.bits, bits)
	}
	return Mem{symbol: fmt.Sprintf("x%08x<>(SB)", bits)}
}

func (c *constants) laneNumbers() Mem {
	c.numbers = true
	return Mem{symbol: "laneNumbers<>(SB)"}
}

func (c *constants) data(lanes int) []byte {
	var text []byte
	table := func(name string, lane func(i int) uint32) {
		text = append(text, '\n')
		for i := 0; i < lanes; i += 2 {
			text = fmt.Appendf(text, "DATA %s<>+%d(SB)/8, $0x%08x%08x\n", name, 4*i, lane(i+1), lane(i))
		}
		text = fmt.Appendf(text, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", name, 4*lanes)
	}
	for _, bits := range c.bits {
		table(fmt.Sprintf("x%08x", bits), func(int) uint32 { return bits })
	}
	if c.numbers {
		table("laneNumbers", func(i int) uint32 { return uint32(i) })
	}
	return text
}

// displacement is the part of an operand before its registers.
func (m *Mem) displacement() string {
	switch {
	case m.symbol != "" && m.offset != 0:
		return fmt.Sprintf("(%s+%d)", m.symbol, m.offset)
	case m.offset != 0:
		return fmt.Sprint(m.offset)
	}
	return m.symbol
}
