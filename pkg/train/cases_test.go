package train

import (
	"slices"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/cases"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func TestKnownDerivatives(t *testing.T) {
	cases.Each(t, func(t *testing.T, c cases.Case) {
		n, s, want := c.Net(), c.Train(), c.Expected
		var w mlp.Workspace
		outputs := slices.Clone(w.Forward(n, s.X, s.Rows))
		cases.Near(t, "outputs", outputs, slices.Concat(want.Outputs...))
		cases.Near(t, "error", []float64{Error(&w, n, s)}, []float64{want.ErrorPercent})
		gradient, loss := Gradient(n, s)
		cases.Near(t, "loss", []float64{loss, Loss(&w, n, s)}, []float64{want.Loss, want.Loss})
		cases.Near(t, "gradient", gradient, want.Gradient)
		cases.Near(t, "J'J", new(GaussNewton).Matrix(n, s), slices.Concat(want.JTJ...))
	})
}

func TestKnownMarquardtStep(t *testing.T) {
	cases.Each(t, func(t *testing.T, c cases.Case) {
		// Halved residuals quarter J'J and the gradient, so a quarter of the damping gives the same step.
		for _, scale := range []float64{1, 0.5} {
			m := newMarquardt(&Problem{Net: c.Net(), Train: c.Train()}, Config{Mu: c.Expected.LMStep.Mu * scale * scale, ResidualScale: scale})
			if !m.solve(m.curvature()) {
				t.Fatal("no step")
			}
			m.try(m.w, 1, m.step)
			cases.Near(t, "weights", m.net.W, c.Expected.LMStep.W)
		}
	})
}

func TestKnownPenalties(t *testing.T) {
	cases.Each(t, func(t *testing.T, c cases.Case) {
		if len(c.Expected.Penalty) != 6 {
			t.Fatalf("%d penalties in the case", len(c.Expected.Penalty))
		}
		plain, loss := Gradient(c.Net(), c.Train())
		for name, want := range c.Expected.Penalty {
			config := Config{Penalty: Penalty{Kind: strings.ReplaceAll(name, "_", "-"), Strength: 2, Scale: 1}}
			o := newObjective(&Problem{Net: c.Net(), Train: c.Train()}, config)
			g := o.vector()
			value := o.gradient(g)
			for i := range g {
				g[i] = (g[i] - plain[i]) / 2
			}
			cases.Near(t, name, []float64{(value - loss) / 2, (o.value() - loss) / 2}, []float64{want.Value, want.Value})
			cases.Near(t, name+" gradient", g, want.Gradient)
		}
	})
}
