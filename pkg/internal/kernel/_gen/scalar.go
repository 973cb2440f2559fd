package main

import (
	"fmt"
	"log"
	"math/bits"
)

// A Func collects one kernel's instructions for one target.
type Func struct {
	Lanes     int // floats in a vector: 16, 8 or 4
	Bytes     int // in a vector
	Registers int // vectors that can be live at once: 32, 16 or 31

	signature
	target  *target
	code    []*instruction
	labels  int
	table   *constants
	held    map[uint32]Vec // constants that stay in registers
	wanted  map[uint32]int // how often each constant is used
	flushes bool
}

// An Int is a 64-bit integer or an address in a register. At most 14 can be live.
type Int struct{ *value }

// A Mem is a place in memory. All offsets count bytes.
type Mem struct {
	base, index *value
	shift       int // of the index
	offset      int
	symbol      string // a name from go_asm.h, or the whole operand if base is nil
}

// At is the memory at p+offset.
func At(p Int, offset int) Mem { return Mem{base: p.value, offset: offset} }

// Field is a field of the Go struct at p, named as in go_asm.h: "type_field".
func Field(p Int, name string) Mem { return Mem{base: p.value, symbol: name} }

// Plus is the memory offset bytes further on.
func (m Mem) Plus(offset int) Mem { m.offset += offset; return m }

// Index is the memory i bytes further on.
func (m Mem) Index(i Int) Mem { m.index = i.value; return m }

// Scaled is the memory i×scale bytes further on, with a scale of 1, 2, 4 or 8.
func (m Mem) Scaled(i Int, scale uint) Mem {
	m.index, m.shift = i.value, bits.TrailingZeros(scale)
	return m
}

// Param is where a parameter lies. Broadcast reads a float32 from it.
func (f *Func) Param(name string) Mem {
	if _, isSlice := f.offsets[name+"_base"]; isSlice {
		name += "_base"
	}
	offset, ok := f.offsets[name]
	if !ok {
		log.Fatalf("%s has no parameter %s", f.name, name)
	}
	return Mem{symbol: fmt.Sprintf("%s+%d(FP)", name, offset)}
}

// Arg loads an int or pointer parameter, or the address of a slice's first element.
func (f *Func) Arg(name string) Int { return f.LoadInt(f.Param(name)) }

// Len loads a slice parameter's length.
func (f *Func) Len(name string) Int { return f.Arg(name + "_len") }

// Int returns a new register that holds n.
func (f *Func) Int(n int) Int { return Int{f.define(integer, instruction{op: "int", number: n})} }

// LoadInt reads 64 bits.
func (f *Func) LoadInt(m Mem) Int { return Int{f.define(integer, instruction{op: "loadInt", mem: &m})} }

// StoreInt writes 64 bits.
func (f *Func) StoreInt(m Mem, a Int) {
	f.emit(instruction{op: "storeInt", mem: &m, src: []*value{a.value}})
}

// Prefetch asks for m to be brought into the cache. It never faults.
func (f *Func) Prefetch(m Mem) { f.emit(instruction{op: "prefetch", mem: &m}) }

// Address returns the address of m, which is not a parameter.
func (f *Func) Address(m Mem) Int { return Int{f.define(integer, instruction{op: "address", mem: &m})} }

// Plus returns a+b in a new register. Here and below, b is an Int or an int.
func (f *Func) Plus(a Int, b any) Int {
	if n, ok := b.(int); ok {
		return f.Address(At(a, n))
	}
	return f.Address(At(a, 0).Index(b.(Int)))
}

// Minus returns a-b.
func (f *Func) Minus(a Int, b any) Int {
	if n, ok := b.(int); ok {
		return f.Plus(a, -n)
	}
	return Int{f.define(integer, instruction{op: "minus", src: []*value{a.value, b.(Int).value}})}
}

// Times returns a×b.
func (f *Func) Times(a Int, b any) Int {
	if n, ok := b.(int); ok {
		b = f.Int(n)
	}
	return Int{f.define(integer, instruction{op: "times", src: []*value{a.value, b.(Int).value}})}
}

// SetInt does a = b.
func (f *Func) SetInt(a, b Int) {
	f.emit(instruction{op: "move", dst: a.value, src: []*value{b.value}})
}

// Advance does a += b.
func (f *Func) Advance(a Int, b any) { f.SetInt(a, f.Plus(a, b)) }

// A Condition compares two signed integers each time that it is reached.
type Condition struct {
	relation string
	a        Int
	b        any
}

// Is is the condition "a relation b", with one of < <= == != >= >.
func Is(a Int, relation string, b any) Condition { return Condition{relation, a, b} }

func (c Condition) not() Condition {
	c.relation = map[string]string{"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}[c.relation]
	return c
}

// If runs then if c holds.
func (f *Func) If(c Condition, then func()) {
	end := f.newLabel()
	f.branch(c.not(), end)
	then()
	f.emit(instruction{op: "label", label: end})
}

// IfElse runs then if c holds, and otherwise if not.
func (f *Func) IfElse(c Condition, then, otherwise func()) {
	end := f.newLabel()
	f.If(c, func() {
		then()
		f.emit(instruction{op: "jump", label: end})
	})
	otherwise()
	f.emit(instruction{op: "label", label: end})
}

// Switch runs body(a) for a in [low, high]. Higher values are reached sooner.
func (f *Func) Switch(a Int, low, high int, body func(n int)) {
	if low == high {
		body(low)
		return
	}
	f.IfElse(Is(a, "==", high), func() { body(high) }, func() { f.Switch(a, low, high-1, body) })
}

// Do runs body once, and again while c holds.
func (f *Func) Do(body func(), c Condition) {
	f.Until(func() Condition {
		body()
		return c.not()
	})
}

// Until runs body until the condition that it returns holds.
func (f *Func) Until(body func() Condition) {
	top := f.newLabel()
	f.emit(instruction{op: "label", label: top})
	f.branch(body().not(), top)
}

// While runs body as long as c holds.
func (f *Func) While(c Condition, body func()) { f.If(c, func() { f.Do(body, c) }) }

// Repeat runs body n times, and leaves n as it is.
func (f *Func) Repeat(n Int, body func()) {
	left := f.Plus(n, 0)
	f.While(Is(left, ">", 0), func() {
		body()
		f.Advance(left, -1)
	})
}

func (f *Func) newLabel() string {
	f.labels++
	return fmt.Sprint("l", f.labels)
}

func (f *Func) branch(c Condition, label string) {
	in := instruction{op: "branch", relation: c.relation, label: label, src: []*value{c.a.value}}
	if n, ok := c.b.(int); ok {
		in.number = n
	} else {
		in.src = append(in.src, c.b.(Int).value)
	}
	f.emit(in)
}
