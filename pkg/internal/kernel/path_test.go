package kernel

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestUse(t *testing.T) {
	usePath(t, plain)
	for _, name := range []string{avx512, avx2, neon, "sse"} {
		before, err := Path(), Use(name)
		switch {
		case slices.Contains(Paths(), name):
			if err != nil || Path() != name {
				t.Errorf("Use(%q): %v, and the path is %s", name, err, Path())
			}
		case err == nil || !strings.Contains(err.Error(), name) || Path() != before:
			t.Errorf("Use(%q): %v, and the path went from %s to %s", name, err, before, Path())
		}
	}
	if err := Use(""); err != nil || Path() != Paths()[0] {
		t.Errorf("the default is %s: %v", Path(), err)
	}
}

func TestActivationsAreAccurate(t *testing.T) {
	x := []float32{1e-30, -1e-10, 100, -100, 3e38, -3e38, float32(math.Inf(1)), float32(math.Inf(-1))}
	for i := -20000; i <= 20000; i++ {
		x = append(x, float32(i)/997)
	}
	logistic, tanh := make([]float32, len(x)), make([]float32, len(x))
	for _, name := range Paths() {
		usePath(t, name)
		Logistic(logistic, x)
		Tanh(tanh, x)
		for i, v := range x {
			if want := 1 / (1 + math.Exp(-float64(v))); !(math.Abs(float64(logistic[i])-want) <= 3e-7) || logistic[i] > 1 {
				t.Fatalf("%s: logistic(%v) = %v, want %v", name, v, logistic[i], want)
			}
			if want := math.Tanh(float64(v)); !(math.Abs(float64(tanh[i])-want) <= 4e-7*math.Abs(want)) || tanh[i]*tanh[i] > 1 {
				t.Fatalf("%s: tanh(%v) = %v, want %v", name, v, tanh[i], want)
			}
		}
	}
}
