package export

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/testenv"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
)

var strict = []string{"-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow", "-Wdouble-promotion"}

// eachProgram exports every case with float and with integer layers.
func eachProgram(t *testing.T, test func(t *testing.T, c *exportCase, p *Program, want []answer, tolerance float64)) {
	t.Helper()
	for _, c := range exportCases(t) {
		t.Run(c.name, func(t *testing.T) {
			p, err := C(c.model, "net")
			must(t, err)
			test(t, c, p, c.want, 1e-4)
		})
		t.Run(c.name+"-int8", func(t *testing.T) {
			q, err := Quantize(c.model, nil)
			must(t, err)
			p, err := q.C("net")
			must(t, err)
			test(t, c, p, int8Answers(q, c.x), 1e-7)
		})
	}
}

func int8Answers(q *Int8, x []float32) (answers []answer) {
	e := q.model.Encoder
	for row := range slices.Chunk(x, e.Inputs()) {
		outputs := q.outputs(row)
		value := float32(outputs[len(outputs)-1]) * q.step
		if q.model.Regression() {
			target := e.Targets[len(outputs)-1]
			answers = append(answers, answer{"", float64(target.Offset + float32(target.Unit*value))})
		} else {
			answers = append(answers, answer{e.Classes[q.class(outputs)], float64(value)})
		}
	}
	return answers
}

func save(t *testing.T, p *Program) (dir string) {
	t.Helper()
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "net.c"), p.Source, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "net.h"), p.Header, 0o600))
	return dir
}

func TestCPredictsAsPodaDoes(t *testing.T) {
	gcc := testenv.Program(t, "gcc")
	driver, err := filepath.Abs("testdata/driver.c")
	must(t, err)
	eachProgram(t, func(t *testing.T, c *exportCase, p *Program, want []answer, tolerance float64) {
		dir, all := save(t, p), features(c.model.Encoder)
		args := slices.Concat(strict, []string{"-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all", "-DNET_SELF_TEST", "-I.", "net.c", driver, "-lm"})
		if slices.ContainsFunc(all, func(f feature) bool { return f.Text }) {
			args = append(args, "-DTEXT")
		}
		run(t, dir, "", gcc, args...)
		var rows strings.Builder
		for _, row := range c.cells[1:] {
			for i, cell := range row {
				if all[i].Text {
					cell = "'" + cell
				}
				rows.WriteString(cell + "\x1f")
			}
			rows.WriteString("\x1e")
		}
		checkAnswers(t, run(t, dir, rows.String(), "./a.out"), want, tolerance)
		run(t, dir, strings.Repeat("3e38\x1f", len(all))+"\x1e"+strings.Repeat("-inf\x1f", len(all))+"\x1e", "./a.out")
	})
}

func TestCBuildsForCortexM0InTheStatedFlash(t *testing.T) {
	gcc, size, nm := testenv.Program(t, "arm-none-eabi-gcc"), testenv.Program(t, "arm-none-eabi-size"), testenv.Program(t, "arm-none-eabi-nm")
	eachProgram(t, func(t *testing.T, _ *exportCase, p *Program, _ []answer, _ float64) {
		dir := save(t, p)
		for _, level := range []string{"-Os", "-O0"} { // the last is measured, as it folds no table into the code
			run(t, dir, "", gcc, slices.Concat(strict, []string{"-mcpu=cortex-m0", "-mthumb", level, "-c", "net.c"})...)
		}
		sizes := map[string]int{}
		for _, match := range regexp.MustCompile(`\.(rodata|data|bss)\S* +(\d+)`).FindAllSubmatch(run(t, dir, "", size, "-A", "net.o"), -1) {
			count, _ := strconv.Atoi(string(match[2]))
			sizes[string(match[1])] += count
		}
		const slack = 40 // for alignment
		if got := sizes["rodata"]; got < p.Flash-slack || got > p.Flash+slack || sizes["data"]+sizes["bss"] > 0 {
			t.Errorf("sections %v, but %d bytes of tables are stated", sizes, p.Flash)
		}
		for _, line := range strings.FieldsFunc(string(run(t, dir, "", nm, "-u", "net.o")), func(r rune) bool { return r == '\n' }) {
			if !regexp.MustCompile(`U (__aeabi_\w+|expf|tanhf|lrintf|memcpy)$`).MatchString(line) {
				t.Errorf("it needs %s", line)
			}
		}
	})
}

func TestTheSelfTestNoticesAWrongWeight(t *testing.T) {
	gcc := testenv.Program(t, "gcc")
	p, err := C(exportCases(t)[0].model, "net")
	must(t, err)
	p.Source = bytes.Replace(p.Source, []byte("sum += "), []byte("sum += 1.05f * "), 1)
	dir := save(t, p)
	run(t, dir, "", gcc, "-DNET_MAIN", "net.c", "-lm")
	if output, err := exec.CommandContext(t.Context(), filepath.Join(dir, "a.out")).Output(); err == nil {
		t.Errorf("it passed: %s", output)
	}
}

func TestSparseStorageIsUsedOnlyWhenSmaller(t *testing.T) {
	for kept, want := range map[int]Cost{ // beside 90 bytes for the inputs, 8 for the target and 4 for the bias
		7: {Flash: 102 + 7*5 + 1, RAM: 44, MultiplyAdds: 7},
		8: {Flash: 102 + 10*4, RAM: 44, MultiplyAdds: 10},
	} {
		m := linear(10)
		copy(m.Net.W, slices.Repeat([]float32{1}, kept))
		p, err := C(m, "net")
		must(t, err)
		if p.Cost != want {
			t.Errorf("%d weights of 10: got %+v, want %+v", kept, p.Cost, want)
		}
	}
}

func linear(inputs int) *model.Model {
	m := &model.Model{Encoder: dataset.Identity(inputs), Net: mlp.New([]int{inputs, 1}, []mlp.Activation{mlp.Linear})}
	m.Encoder.Targets = []dataset.Target{{Name: "y", Unit: 1}}
	return m
}

func TestInt8StaysCloseToFloat(t *testing.T) {
	for _, c := range exportCases(t) {
		q, err := Quantize(c.model, nil)
		must(t, err)
		n, _ := c.model.Ranking()
		s := &dataset.Set{X: c.x, Rows: len(c.want), In: n.Inputs(), Out: n.Outputs()}
		s.Y = new(mlp.Workspace).Forward(n, s.X, s.Rows)
		for outputs := range slices.Chunk(s.Y, s.Out) {
			s.Class = append(s.Class, int32(n.Class(outputs)))
		}
		limit := 2.0 // percent of the labels
		if c.model.Regression() {
			s.Unit, limit = slices.Repeat([]float64{1}, s.Out), 0.05 // of outputs that spread over several units
		}
		if got := q.Error(s); got > limit {
			t.Errorf("%s: it differs by %v", c.name, got)
		}
	}
}

func TestInt8SumsCannotOverflow(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, inputs := range []int{1, 300, 5000, 60000} {
		m := linear(inputs)
		for i := range m.Net.W {
			m.Net.W[i] = 1 + rng.Float32()/4
		}
		m.Net.W[inputs] = 1e6 * rng.Float32()
		q, err := Quantize(m, slices.Repeat([]float32{1}, inputs))
		must(t, err)
		worst := int64(q.layers[0].biases[0])
		for _, w := range q.layers[0].weights {
			worst += int64(w) * valueLimit
		}
		if worst <= 0 || worst > math.MaxInt32 {
			t.Errorf("%d inputs can sum to %d", inputs, worst)
		}
	}
}

func TestInt8NeedsRowsWhenNothingIsScaled(t *testing.T) {
	if _, err := Quantize(linear(2), nil); !errors.Is(err, ErrUnscaled) {
		t.Errorf("got %v", err)
	}
}
