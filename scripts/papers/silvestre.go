package main

import (
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/poda-mlp/poda/pkg/analysis"
)

// A problem holds Silvestre and Ling's means for one dataset, and for the method that they pick on it.
type problem struct {
	method                    string
	controlError, methodError float64 // percent; 0 where the paper gives none
	tolerance                 float64 // of both, in points
	neurons, cut              float64
}

var problems = map[string]problem{
	"gaussian-1": {"least-squares", 0, 0, 0, 5.43, 83},
	"gaussian-2": {"brute-force", 7.410, 7.086, 2.0, 9.86, 70},
	"gaussian-3": {"saliency", 2.762, 2.495, 0.9, 3.57, 87},
	"gaussian-4": {"least-squares", 0.381, 0.419, 0.4, 12.14, 70},
	"gaussian-5": {"saliency", 1.067, 0.914, 0.7, 5.00, 87},
	"thyroid":    {"saliency", 2.075, 1.905, 0.45, 9.29, 73},
}

func silvestre(r *run) (c claims) {
	var differ, smaller, longer, rejected float64
	for _, d := range r.Datasets {
		errs, neurons, epochs := d.Measure(analysis.TestError), d.Measure(analysis.Neurons), d.Measure(analysis.Epochs)
		if neurons.Omnibus.P < analysis.Alpha && epochs.Omnibus.P < analysis.Alpha {
			rejected++
		}
		p, published := problems[d.Name]
		if !published {
			c.signatures(r, d)
			continue
		}
		c.problem(r, d, p)
		if d.Name != "thyroid" {
			differ += min(1, verdicts(errs, analysis.Better)+verdicts(errs, analysis.Worse))
			smaller += verdicts(neurons, analysis.Better)
			longer += verdicts(epochs, analysis.Worse)
		}
	}
	all := float64(len(r.Datasets))
	c.check("Gaussian cases in which a method's error differs from the control's", "1", "%.0f", differ, atMost(1))
	c.check("Fewer neurons than the control, of 35 (table II)", "31", "%.0f", smaller, atLeast(22))
	c.check("More epochs than the control, of 35 (table III)", "27", "%.0f", longer, atLeast(17))
	c.check("Datasets on which Friedman's test rejects for neurons and epochs", "all", "%.0f", rejected, span{all, all})
	return c
}

func (c *claims) problem(r *run, d analysis.Dataset, p problem) {
	errs, neurons, method := d.Measure(analysis.TestError), d.Measure(analysis.Neurons), r.method(p.method)
	checkError := func(method int, published float64) {
		text, accepted := fmt.Sprint(published), around(published, p.tolerance)
		if published == 0 {
			text, accepted = "not given", span{13.5, 16.5} // the Bayes error is 14.14
		}
		c.check(fmt.Sprintf("%s: %s error, %%", d.Name, r.Methods[method].Name), text, "%.2f", errs.Mean(method), accepted)
	}
	checkError(r.Control, p.controlError)
	checkError(method, p.methodError)
	size, cut := around(p.neurons, 8), atLeast(55)
	if d.Name == "thyroid" {
		size, cut = atMost(22), atLeast(40)
	}
	c.check(fmt.Sprintf("%s: %s neurons", d.Name, p.method), fmt.Sprint(p.neurons), "%.1f", neurons.Mean(method), size)
	c.check(d.Name+": best cut of the seven, %", fmt.Sprint(p.cut), "%.0f", bestCut(r, neurons), cut)
}

// signatures sets a stand-in beside the paper's private data.
func (c *claims) signatures(r *run, d analysis.Dataset) {
	errs, neurons, method := d.Measure(analysis.TestError), d.Measure(analysis.Neurons), r.method("train-error")
	c.show(d.Name+": control error, %", "(0)", fmt.Sprintf("%.2f", errs.Mean(r.Control)))
	c.show(d.Name+": train-error error, %", "(0.492)", fmt.Sprintf("%.2f", errs.Mean(method)))
	c.show(d.Name+": train-error neurons", "(4)", fmt.Sprintf("%.1f", neurons.Mean(method)))
	c.show(d.Name+": best cut of the seven, %", "(95)", fmt.Sprintf("%.0f", bestCut(r, neurons)))
}

func bestCut(r *run, neurons *analysis.Measure) (best float64) {
	for method := range r.Methods {
		best = max(best, neurons.Saving(method, r.Control))
	}
	return best
}

func verdicts(m *analysis.Measure, verdict analysis.Verdict) (count float64) {
	for _, comparison := range m.Versus {
		if comparison != nil && comparison.Verdict == verdict {
			count++
		}
	}
	return count
}

// silvestreXOR checks table I against medians over the starts.
func silvestreXOR(r *run) (c claims) {
	solved, path := span{0.0003, 0.0004}, r.steps.where("method", "brute-force")
	var before []float64
	for step, published := range []struct {
		epochs, loss, err  float64
		epochsSpan, losses span
	}{
		{12516, 0.000360, 0, span{11000, 16000}, solved},
		{3592, 0.000346, 0, atMost(11000), solved},
		{8833, 0.000319, 0, span{3000, 11000}, solved},
		{8633, 0.672823, 25, span{}, span{0.666, 0.675}},
	} {
		nets, what := path.where("step", step), analysis.Count(4-step, "neuron")
		epochs := nets.column("epochs")
		if step > 0 {
			floats.Sub(epochs, before)
		}
		before = nets.column("epochs")
		if text := fmt.Sprint(published.epochs); published.epochsSpan == (span{}) {
			c.show(what+": epochs", text, fmt.Sprintf("%.0f", median(epochs)))
		} else {
			c.check(what+": epochs", text, "%.0f", median(epochs), published.epochsSpan)
		}
		c.check(what+": loss", fmt.Sprintf("%.6f", published.loss), "%.6f", nets.median("loss"), published.losses)
		c.check(what+": error, %", fmt.Sprint(published.err), "%.0f", nets.median("train_error"), span{published.err, published.err})
	}
	return c
}

// beyondSilvestre checks that poda's default method keeps a third of the paper's neurons, and the control's error.
func beyondSilvestre(r *run) (c claims) {
	method := r.method("weighted-least-squares")
	var shares []float64
	var nonInferior float64
	for _, d := range r.Datasets {
		errs, neurons, published := d.Measure(analysis.TestError), d.Measure(analysis.Neurons).Mean(method), problems[d.Name].neurons
		c.show(d.Name+": neurons", fmt.Sprint(published), fmt.Sprintf("%.2f", neurons))
		c.show(d.Name+": error, % (the control's)", "", fmt.Sprintf("%.2f (%.2f)", errs.Mean(method), errs.Mean(r.Control)))
		shares = append(shares, neurons/published)
		if errs.Versus[method].Verdict == analysis.NonInferior {
			nonInferior++
		}
	}
	all := float64(len(problems))
	c.check("Neurons against the paper's, geometric mean", "1", "%.3f", stat.GeometricMean(shares, nil), atMost(1./3))
	c.check("Datasets on which the error is non-inferior", "", "%.0f", nonInferior, span{all, all})
	return c
}
