package model

import (
	_ "embed"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func TestAModelSurvivesItsFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(2, 5), 2, 4).Draw(t, "sizes")
		acts := rapid.SliceOfN(rapid.SampledFrom([]mlp.Activation{mlp.Tanh, mlp.ReLU}), len(sizes)-1, len(sizes)-1)
		m := &Model{Encoder: dataset.Identity(sizes[0]), Net: mlp.New(sizes, acts.Draw(t, "acts"))}
		m.Encoder.Classes = rapid.SliceOfN(rapid.String(), m.Net.Outputs(), m.Net.Outputs()).Draw(t, "classes")
		for i := range m.Net.W {
			m.Net.W[i] = rapid.Float32().Draw(t, "weight")
		}
		text, err := m.Encode()
		if err != nil {
			t.Fatal(err)
		}
		got, err := Decode(text)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(m, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

// version1 must stay readable, and is what Encode writes.
//
//go:embed testdata/version1.json
var version1 string

func sample(t testing.TB) *Model {
	t.Helper()
	m, err := Decode([]byte(version1))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEncodingIsCanonical(t *testing.T) {
	m := sample(t)
	m.Net.W[0] = float32(math.Copysign(0, -1))
	if text, err := m.Encode(); err != nil || string(text) != version1 {
		t.Errorf("got %v\n%s", err, text)
	}
}

func TestDamageIsNamed(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"version": 1`, `"version": 2, "more": 1`, "version 2, newer than"},
		{`"version": 1,`, ``, "no version"},
		{`poda-model`, `other`, "not a poda model"},
		{"]}\n  ]\n}\n", ``, "line 35: unexpected end"},
		{`[0,0,0]`, `[0,null,0]`, "null is not a finite number"},
		{`[0,0,0]`, `[0,1e39,0]`, "1e39 is not a finite number"},
		{`-4,`, ``, "unit 2 of layer 1 has 2 weights"},
		{`[0,0,0],`, ``, "need 2 outputs"},
		{`[0,0,0]`, `[]`, "layer 1 is empty"},
		{`softmax`, `gelu`, `activation "gelu"`},
		{`"eco"`, `"eco", "max"`, "make 3 inputs"},
		{`"offset"`, `"ofset"`, `unknown field "ofset"`},
		{`0.5`, `"half"`, "cannot be a JSON string"},
	} {
		_, err := Decode([]byte(strings.Replace(version1, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s for %s: got %v, want %q", c.new, c.old, err, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(version1))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := Decode(text)
		if err != nil {
			return
		}
		new(mlp.Workspace).Forward(m.Net, make([]float32, m.Net.Inputs()), 1)
		if _, err := m.Encode(); err != nil {
			t.Fatal(err)
		}
	})
}
