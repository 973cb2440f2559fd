package main

// A precision is the operations of the matrix product on one kind of float.
type precision struct {
	bytes      int
	broadcast  func(f *Func, m Mem) Vec
	addProduct func(f *Func, c, a, b Vec) Vec
}

// tileRows is the height of a tile of C. Two of its vectors a row keep two
// multiply-add units busy and still fit AVX2's registers.
const tileRows = 6

func init() {
	kernel("product", "product32(p *Product, c, a, b []float32, sign *float32)", precision{4, (*Func).Broadcast, (*Func).AddProduct}.product)
	kernel("product", "product64(p *Product, c, a, b []float64, sign *float64)", precision{8, (*Func).Broadcast64, (*Func).AddProduct64}.product)
}

// product covers C with strips of whole vectors, and then one of a part of a vector.
// Each element is one chain of multiply-adds in the order of k, whatever the tile.
func (t precision) product(f *Func) {
	f.FlushDenormals()
	s := strip{Func: f, precision: t, column: f.Int(0)}
	s.aRow, s.aCol, s.bRow = s.inBytes("Product_ARow"), s.inBytes("Product_ACol"), s.inBytes("Product_BRow")
	words := f.Times(s.field("Product_N"), t.bytes/4) // what is left of a row, in lanes of 32 bits
	for width := (f.Registers - 1) / (tileRows + 1); width > 0; width-- {
		f.While(Is(words, ">=", width*f.Lanes), func() {
			s.cover(width, f.Load, f.Store)
			f.Advance(s.column, width*f.Bytes)
			f.Advance(words, -width*f.Lanes)
		})
	}
	f.If(Is(words, ">", 0), func() {
		lanes := f.FirstLanes(words)
		s.cover(1, func(m Mem) Vec { return f.LoadPart(m, lanes) }, func(m Mem, a Vec) { f.StorePart(m, a, lanes) })
	})
}

// A strip is some columns of C.
type strip struct {
	*Func
	precision
	column           Int // all four in bytes
	aRow, aCol, bRow Int
}

func (s strip) field(name string) Int   { return s.LoadInt(Field(s.Arg("p"), name)) }
func (s strip) inBytes(name string) Int { return s.Times(s.field(name), s.bytes) }

// cover computes the strip, width vectors wide, a tile at a time.
func (s strip) cover(width int, load func(Mem) Vec, store func(Mem, Vec)) {
	a, c, rows := s.Arg("a"), s.Plus(s.Arg("c"), s.column), s.field("Product_M")
	tile := func(height int) {
		s.prefetch(c, height, width)
		s.write(s.sums(a, height, width, load), c, load, store)
		s.Advance(a, s.Times(s.aRow, height))
		s.Advance(rows, -height)
	}
	s.Do(func() {
		height := s.Plus(rows, 0)
		s.If(Is(rows, ">", tileRows), func() {
			s.SetInt(height, s.Int(tileRows))
			// A tile of one or two rows would wait on its own sums.
			s.If(Is(rows, "<=", tileRows+2), func() { s.SetInt(height, s.Int(4)) })
		})
		s.Switch(height, 1, tileRows, tile)
	}, Is(rows, ">", 0))
}

// prefetch brings a tile of C near while its sums are formed, if they take long enough.
func (s strip) prefetch(c Int, height, width int) {
	s.If(Is(s.field("Product_K"), ">=", 48), func() {
		at, cRow := s.Plus(c, 0), s.inBytes("Product_CRow")
		for range height {
			for offset := 0; offset < width*s.Bytes; offset += 64 {
				s.Prefetch(At(at, offset))
			}
			s.Prefetch(At(at, width*s.Bytes-1))
			s.Advance(at, cRow)
		}
	})
}

// sums returns a tile of A·B, whose rows of A start at top.
func (s strip) sums(top Int, height, width int, load func(Mem) Vec) [][]Vec {
	sums := make([][]Vec, height)
	for i := range sums {
		for range width {
			sums[i] = append(sums[i], s.Zero())
		}
	}
	b, k := s.Plus(s.Arg("b"), s.column), s.field("Product_K")
	a := []Int{s.Plus(top, 0)} // each reaches three rows
	if height > 3 {
		a = append(a, s.Plus(top, s.Times(s.aRow, 3)))
	}
	s.Do(func() {
		var row []Vec
		for j := range width {
			row = append(row, load(At(b, j*s.Bytes)))
		}
		for i := range height {
			m := At(a[i/3], 0)
			if i%3 > 0 {
				m = m.Scaled(s.aRow, uint(i%3))
			}
			factor := s.broadcast(s.Func, m)
			for j, sum := range sums[i] {
				s.Set(sum, s.addProduct(s.Func, sum, row[j], factor))
			}
		}
		for _, pointer := range a {
			s.Advance(pointer, s.aCol)
		}
		s.Advance(b, s.bRow)
		s.Advance(k, -1)
	}, Is(k, ">", 0))
	return sums
}

// write puts a tile into C, or adds it with its sign, and moves c past it.
func (s strip) write(sums [][]Vec, c Int, load func(Mem) Vec, store func(Mem, Vec)) {
	cRow := s.inBytes("Product_CRow")
	each := func(result func(m Mem, sum Vec) Vec) {
		for _, row := range sums {
			for j, sum := range row {
				store(At(c, j*s.Bytes), result(At(c, j*s.Bytes), sum))
			}
			s.Advance(c, cRow)
		}
	}
	s.IfElse(Is(s.field("Product_Mode"), "==", 0), func() {
		each(func(_ Mem, sum Vec) Vec { return sum })
	}, func() {
		sign := s.broadcast(s.Func, At(s.Arg("sign"), 0))
		each(func(m Mem, sum Vec) Vec { return s.addProduct(s.Func, load(m), sum, sign) })
	})
}
