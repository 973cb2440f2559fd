package figure

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// MaxDrawnWeights is the size past which a drawing of a net shows nothing useful.
const MaxDrawnWeights = 2000

// Network draws a net from left to right. A line's width shows the size of its weight; positive
// ones are solid and blue, negative ones dashed and orange; zeros and biases are left out.
// The names of the inputs or outputs are written if there is one for each unit, and room for it.
func Network(net *mlp.Net, inputs, outputs []string) *Figure {
	const height, maxName = 330, 90
	f := &Figure{Height: height}
	y := func(layer, unit int) float64 {
		gap := min(56, (height-4*margin)/float64(net.Sizes[layer]))
		return height/2 + gap*(float64(unit)-float64(net.Sizes[layer]-1)/2)
	}
	names := func(layer int, all []string) (shown []string, width float64) {
		if len(all) != net.Sizes[layer] || y(layer, 1)-y(layer, 0) < lineHeight {
			return nil, 0
		}
		for _, name := range all {
			shown, width = append(shown, shorten(name, maxName)), max(width, textWidth(shorten(name, maxName)))
		}
		return shown, width
	}
	last := net.Layers()
	inputs, before := names(0, inputs)
	outputs, after := names(last, outputs)
	x := func(layer int) float64 { return margin + before + 14 + float64(layer)*max(50, 130/float64(last)) }
	f.Width = x(last) + 14 + after + margin

	for i := range last {
		layer := net.Layer(i)
		largest := float64(max(slices.Max(layer.W), -slices.Min(layer.W)))
		for j := range layer.Out {
			for from, w := range layer.Row(j)[:layer.In] {
				if share := math.Abs(float64(w)) / largest; share > 0 {
					p := pen{stroke: palette[1].tint(0.4 + 0.6*share), width: 0.4 + 2*share}
					if w < 0 {
						p.stroke, p.dash = palette[2].tint(0.4+0.6*share), []float64{4, 2}
					}
					f.line(p, point{x(i), y(i, from)}, point{x(i + 1), y(i+1, j)})
				}
			}
		}
	}
	for layer, size := range net.Sizes {
		units := make([][]point, size)
		for j := range units {
			units[j] = polygon(point{x(layer), y(layer, j)}, min(8, 0.42*(y(layer, 1)-y(layer, 0))), 20, 0)
		}
		f.draw(pen{fill: white, stroke: ink, width: 1}, units...)
	}
	for j, name := range inputs {
		f.write(point{x(0) - 13, y(0, j)}, end, ink, name)
	}
	for j, name := range outputs {
		f.write(point{x(last) + 13, y(last, j)}, start, ink, name)
	}
	return f
}

// Beside returns one figure that holds the others side by side.
func Beside(figures ...*Figure) *Figure {
	all := &Figure{}
	for _, f := range figures {
		for _, s := range f.shapes {
			paths := make([][]point, len(s.paths))
			for i, path := range s.paths {
				for _, p := range path {
					paths[i] = append(paths[i], point{p.x + all.Width, p.y})
				}
			}
			all.draw(s.pen, paths...)
		}
		for _, t := range f.texts {
			t.at.x += all.Width
			all.texts = append(all.texts, t)
		}
		all.Width, all.Height = all.Width+f.Width, max(all.Height, f.Height)
	}
	return all
}
