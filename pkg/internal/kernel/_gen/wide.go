package main

// The operations here treat a Vec as Lanes/2 float64 values.
// Zero, Load, Store, Set and the bitwise operations serve for both kinds.

// Broadcast64 reads one float64 into every lane.
func (f *Func) Broadcast64(m Mem) Vec {
	return Vec{f.define(vector, instruction{op: "broadcast64", mem: &m})}
}

// Widen reads Lanes/2 float32 values as float64.
func (f *Func) Widen(m Mem) Vec {
	if f.target == neon {
		return f.apply("widen", Vec{f.define(vector, instruction{op: "loadHalf", mem: &m})})
	}
	return Vec{f.define(vector, instruction{op: "widen", mem: &m})}
}

// Add64 returns a+b.
func (f *Func) Add64(a, b Vec) Vec { return f.apply("add64", a, b) }

// AddProduct64 returns c + a×b, rounded once.
func (f *Func) AddProduct64(c, a, b Vec) Vec { return f.apply("addProduct64", c, a, b) }
