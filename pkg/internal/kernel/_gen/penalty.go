package main

func init() {
	kernel("penalty", "eliminationSlopes(g, w, covers []float32, factor, square float32)", eliminationSlopes)
	kernel("penalty", "mixtureSlopes(g, w, covers []float32, factor float32, m *[3]Normal)", mixtureSlopes)
}

// addSlopes adds factor·covers·slope(w) to g.
func addSlopes(f *Func, slope func(w Vec) Vec) {
	f.FlushDenormals()
	g, w, covers := f.Arg("g"), f.Arg("w"), f.Arg("covers")
	f.elements(f.Len("g"), 4, func(e element) {
		term := f.Mul(slope(e.load(w)), f.Broadcast(f.Param("factor")))
		e.store(g, f.AddProduct(e.load(g), term, e.load(covers)))
	})
}

func eliminationSlopes(f *Func) {
	square := f.Broadcast(f.Param("square"))
	addSlopes(f, func(w Vec) Vec { return f.eliminationSlope(w, square) })
}

// eliminationSlope is the derivative of w²/(square+w²).
func (f *Func) eliminationSlope(w, square Vec) Vec {
	sum := f.AddProduct(square, w, w)
	return f.Div(f.Mul(f.Add(w, w), square), f.Mul(sum, sum))
}

// lassoSlope is the derivative of ln cosh(sharpness·w)/sharpness.
func (f *Func) lassoSlope(w, sharpness Vec) Vec { return f.Tanh(f.Mul(w, sharpness)) }

func mixtureSlopes(f *Func) {
	const size = 12 // of a Normal
	m := f.Arg("m")
	addSlopes(f, func(w Vec) Vec {
		var pulls, logs [3]Vec
		for i := range logs {
			field := func(name string) Vec { return f.Broadcast(Field(m, "Normal_"+name).Plus(i * size)) }
			distance := f.Sub(w, field("Mean"))
			pulls[i] = f.Mul(distance, field("Precision"))
			logs[i] = f.SubProduct(field("LogPeak"), f.Mul(distance, Const(0.5)), pulls[i])
		}
		top, mass, pull := f.Max(f.Max(logs[0], logs[1]), logs[2]), f.Zero(), f.Zero()
		for i := range logs {
			share := f.Exp(f.Sub(logs[i], top))
			mass, pull = f.Add(mass, share), f.AddProduct(pull, share, pulls[i])
		}
		return f.Div(pull, mass)
	})
}
