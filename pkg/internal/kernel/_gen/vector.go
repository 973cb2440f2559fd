package main

import (
	"math"
	"slices"
)

// A Vec is Lanes float32 values in a register, or a constant. Every operation
// returns a new Vec; Set changes an old one, as loops and branches need.
type Vec struct{ *value }

// A Mask picks the lanes that a partial load or store touches.
type Mask struct{ *value }

// Const is x in every lane. Constants stay in registers while some are spare.
func Const(x float32) Vec { return Bits(math.Float32bits(x)) }

// Bits is the bit pattern in every lane.
func Bits(bits uint32) Vec { return Vec{&value{class: constant, bits: bits}} }

// Zero returns a new vector of zeros.
func (f *Func) Zero() Vec { return f.apply("zero") }

// Set does a = b.
func (f *Func) Set(a, b Vec) { f.emit(instruction{op: "move", dst: a.value, src: f.operands(b)}) }

// Load reads a vector, at any alignment.
func (f *Func) Load(m Mem) Vec { return Vec{f.define(vector, instruction{op: "load", mem: &m})} }

// Broadcast reads one float into every lane.
func (f *Func) Broadcast(m Mem) Vec {
	return Vec{f.define(vector, instruction{op: "broadcast", mem: &m})}
}

// Store writes a vector.
func (f *Func) Store(m Mem, a Vec) { f.emit(instruction{op: "store", mem: &m, src: f.operands(a)}) }

// StoreFirst writes lane 0.
func (f *Func) StoreFirst(m Mem, a Vec) {
	f.emit(instruction{op: "storeFirst", mem: &m, src: f.operands(a)})
}

// FirstLanes picks the lanes below n, which may be negative or exceed Lanes.
// A mask takes a vector register on AVX2 and an integer register on NEON.
func (f *Func) FirstLanes(n Int) Mask {
	if f.target == neon {
		return Mask{f.Plus(n, 0).value}
	}
	counts := Vec{f.define(vector, instruction{op: "spread", src: []*value{n.value}})}
	lanes := f.Load(f.table.laneNumbers())
	return Mask{f.define(f.target.mask, instruction{op: "greaterBits", src: f.operands(counts, lanes)})}
}

// LoadPart reads the picked lanes, and makes the others zero.
func (f *Func) LoadPart(m Mem, lanes Mask) Vec {
	return Vec{f.define(vector, instruction{op: "loadPart", mem: &m, src: []*value{lanes.value}, label: f.newLabel()})}
}

// StorePart writes the picked lanes.
func (f *Func) StorePart(m Mem, a Vec, lanes Mask) {
	f.emit(instruction{op: "storePart", mem: &m, src: append(f.operands(a), lanes.value), label: f.newLabel()})
}

// Add returns a+b.
func (f *Func) Add(a, b Vec) Vec { return f.apply("add", a, b) }

// Sub returns a-b.
func (f *Func) Sub(a, b Vec) Vec { return f.apply("sub", a, b) }

// Mul returns a×b.
func (f *Func) Mul(a, b Vec) Vec { return f.apply("mul", a, b) }

// Div returns a/b.
func (f *Func) Div(a, b Vec) Vec { return f.apply("div", a, b) }

// Sqrt returns the square root.
func (f *Func) Sqrt(a Vec) Vec { return f.apply("sqrt", a) }

// Min returns the lesser. A NaN in b comes through on every target.
func (f *Func) Min(a, b Vec) Vec { return f.apply("min", a, b) }

// Max returns the greater. A NaN in b comes through on every target.
func (f *Func) Max(a, b Vec) Vec { return f.apply("max", a, b) }

// AddProduct returns c + a×b, rounded once.
func (f *Func) AddProduct(c, a, b Vec) Vec { return f.apply("addProduct", c, a, b) }

// SubProduct returns c - a×b, rounded once.
func (f *Func) SubProduct(c, a, b Vec) Vec { return f.apply("subProduct", c, a, b) }

// Accumulate does c += a×b, rounded once.
func (f *Func) Accumulate(c, a, b Vec) { f.Set(c, f.AddProduct(c, a, b)) }

// IfGreater returns then in the lanes where a > b, and otherwise in the rest.
func (f *Func) IfGreater(a, b, then, otherwise Vec) Vec {
	greater := f.define(f.target.mask, instruction{op: "greater", src: f.operands(a, b)})
	return f.apply("choose", Vec{greater}, then, otherwise)
}

// And returns the bits of a and b.
func (f *Func) And(a, b Vec) Vec { return f.apply("and", a, b) }

// Xor returns the bits in which a and b differ.
func (f *Func) Xor(a, b Vec) Vec { return f.apply("xor", a, b) }

// AddBits adds the lanes as 32-bit integers.
func (f *Func) AddBits(a, b Vec) Vec { return f.apply("addBits", a, b) }

// ShiftLeft shifts each lane's bits.
func (f *Func) ShiftLeft(a Vec, n int) Vec { return f.applyWith("shiftLeft", n, a) }

// ShiftRight shifts each lane's bits, filling with zeros.
func (f *Func) ShiftRight(a Vec, n int) Vec { return f.applyWith("shiftRight", n, a) }

// Float converts 32-bit integers.
func (f *Func) Float(a Vec) Vec { return f.apply("float", a) }

// FlushDenormals makes the whole kernel treat denormals as zero on amd64, where
// they can cost a hundred cycles each. It adds some 10 ns to a call.
func (f *Func) FlushDenormals() { f.flushes = true }

// Parts is how many vectors hold the running totals of a sum across lanes: 16
// floats on both amd64 targets, so that they round alike, and 4 on NEON.
// Vector i of the terms belongs in part i%Parts.
func (f *Func) Parts() int { return f.target.parts }

// Across folds all lanes of the parts into every lane with Add, Min or Max:
// lane i with lane i+8, then with i+4, i+2 and i+1.
func (f *Func) Across(combine func(a, b Vec) Vec, parts ...Vec) Vec {
	a := parts[0]
	for _, b := range parts[1:] {
		a = combine(a, b)
	}
	for span := f.Lanes / 2; span > 0; span /= 2 {
		a = combine(a, f.applyWith("swap", span, a))
	}
	return a
}

// SumEach returns Lanes sums at once, for little more than one shuffle each.
// Lane i is Across(Add) of part(i, 0), part(i, 1) and so on, bit for bit.
func (f *Func) SumEach(part func(i, p int) Vec) Vec {
	order := f.sumOrder()
	var fold func(first, count int) Vec
	fold = func(first, count int) Vec {
		if count == 1 {
			i := slices.Index(order, first)
			sum := part(i, 0)
			for p := 1; p < f.Parts(); p++ {
				sum = f.Add(sum, part(i, p))
			}
			return sum
		}
		a, b := fold(first, count/2), fold(first+count/2, count/2)
		span := f.Lanes / count
		return f.Add(f.applyWith("evens", span, a, b), f.applyWith("odds", span, a, b))
	}
	return fold(0, f.Lanes)
}

// sumOrder tells which operand of SumEach's tree ends in each lane. "evens"
// takes every other run of span lanes from a and then from b: across the vector
// for runs of 4 or more, but within each 4 lanes for shorter ones.
func (f *Func) sumOrder() []int {
	order := make([]int, f.Lanes)
	for lane := range order {
		order[lane] = lane%4*(f.Lanes/4) + lane/4
	}
	return order
}

func (f *Func) apply(op string, src ...Vec) Vec { return f.applyWith(op, 0, src...) }

func (f *Func) applyWith(op string, number int, src ...Vec) Vec {
	return Vec{f.define(vector, instruction{op: op, number: number, src: f.operands(src...)})}
}

// operands puts the constants among src into registers.
func (f *Func) operands(src ...Vec) []*value {
	values := make([]*value, len(src))
	for i, v := range src {
		if v.class == constant {
			f.wanted[v.bits]++
			if held, ok := f.held[v.bits]; ok {
				v = held
			} else {
				v = f.Load(f.table.place(v.bits))
			}
		}
		values[i] = v.value
	}
	return values
}
