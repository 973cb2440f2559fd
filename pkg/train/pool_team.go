package train

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

const (
	// turn is how long a team keeps its core if none of its nets stops.
	turn = 10 * time.Millisecond
	// patience is how long a net waits before it goes ahead of better choices.
	patience = time.Second
	// mostLanes bounds the problems that one core asks for.
	mostLanes = 64
)

// Lanes returns how many problems of this kind one core wants at once.
func Lanes(c Config, sizes []int) int {
	if !fusable(c, sizes) {
		return 1
	}
	rule := kernel.OnlineRule{Inputs: sizes[0], Outputs: sizes[2], Output: kernel.OnlineLinear}
	_, _, most := rule.Company(sizes[1])
	// Several teams' worth, so that nets of like sizes can be found as they are pruned.
	return min(mostLanes, most*most)
}

// A task is a net that waits for a team or trains in one.
type task struct {
	ctx context.Context
	*session
	*fused
	since   time.Duration // when it joined its line
	left    chan struct{} // closed when no team will touch it again
	granted chan struct{} // closed when its caller has a core again
}

// A team is the tasks that one core trains in step.
type team struct {
	tasks    []*task
	thin     bool  // it would take others in at little cost
	arrivals int64 // the pool's count when it formed
	kernel   *kernel.Online
}

// A line is the waiting tasks of one rule. The largest nets come first: they have
// the most pruning ahead of them, and must not be left to finish alone.
type line struct {
	rule  kernel.OnlineRule
	tasks []*task
}

func (l *line) company() (least, step, most int) { return l.rule.Company(l.tasks[0].net.Units) }

// fullness returns how many teams the line could fill.
func (l *line) fullness() float64 {
	_, _, most := l.company()
	return float64(len(l.tasks)) / float64(most)
}

func (p *Pool) lineFor(rule kernel.OnlineRule) *line {
	i := slices.IndexFunc(p.lines, func(l *line) bool { return l.rule == rule })
	if i < 0 {
		i, p.lines = len(p.lines), append(p.lines, &line{rule: rule})
	}
	return p.lines[i]
}

func (p *Pool) enqueue(t *task) {
	t.since = p.clock()
	l := p.lineFor(t.rule)
	i := sort.Search(len(l.tasks), func(i int) bool { return l.tasks[i].net.Units < t.net.Units })
	l.tasks = slices.Insert(l.tasks, i, t)
}

// withdraw takes a task out of its line, and reports whether it was waiting.
func (p *Pool) withdraw(t *task) bool {
	l := p.lineFor(t.rule)
	waited := remove(&l.tasks, t)
	if len(l.tasks) == 0 {
		remove(&p.lines, l)
	}
	return waited
}

// dismiss sends a task's caller to the queue for a core.
func (p *Pool) dismiss(t *task) {
	p.callers = append(p.callers, t.granted)
	close(t.left)
}

// nextTeam takes a team out of the lines, if one should start now.
func (p *Pool) nextTeam() *team {
	if late := p.overdue(); late != nil {
		least, _, most := late.company()
		byAge := slices.SortedStableFunc(slices.Values(late.tasks), func(a, b *task) int { return cmp.Compare(a.since, b.since) })
		return p.draft(byAge, least, most)
	}
	// Callers go first, as they bring the nets that fill a team.
	if len(p.callers) > 0 {
		return nil
	}
	slices.SortStableFunc(p.lines, func(a, b *line) int { return cmp.Compare(b.fullness(), a.fullness()) })
	for _, l := range p.lines {
		least, step, most := l.company()
		total, joins := len(l.tasks), false
		for _, other := range p.teams {
			if other.tasks[0].rule == l.rule {
				total, joins = total+len(other.tasks), joins || other.thin && len(other.tasks)+len(l.tasks) <= least
			}
		}
		if joins { // they would end no sooner on a core of their own
			p.arrivals.Add(1)
			continue
		}
		share := max(least, (total+p.jobs-1)/p.jobs)
		if 2*share > step {
			share += (step - share%step) % step
		}
		return p.draft(l.tasks, least, min(share, most))
	}
	return nil
}

// overdue returns the line of the task that has waited longest, if that is too long.
func (p *Pool) overdue() *line {
	var late *line
	limit := p.clock() - patience
	for _, l := range p.lines {
		for _, t := range l.tasks {
			if t.since < limit {
				late, limit = l, t.since
			}
		}
	}
	return late
}

// draft forms a team of the first candidates.
func (p *Pool) draft(candidates []*task, least, most int) *team {
	t := &team{tasks: slices.Clone(candidates[:min(most, len(candidates))]), arrivals: p.arrivals.Load(), kernel: new(kernel.Online)}
	t.thin = len(t.tasks) < least
	for _, c := range t.tasks {
		p.withdraw(c)
	}
	if last := len(p.spare) - 1; last >= 0 {
		t.kernel, p.spare = p.spare[last], p.spare[:last]
	}
	p.teams = append(p.teams, t)
	return t
}

// train runs a team's turn, and gives its core and its tasks back.
func (p *Pool) train(t *team) {
	var nets []*kernel.OnlineNet
	for _, task := range t.tasks {
		nets = append(nets, &task.net)
	}
	t.kernel.Load(t.tasks[0].rule, nets)
	for start, stop := time.Now(), false; !stop; {
		t.kernel.Epoch()
		stop = time.Since(start) > turn || t.thin && p.arrivals.Load() != t.arrivals
		for _, task := range t.tasks {
			task.record(task.progress())
			stop = stop || task.done()
		}
	}
	p.change(func(p *Pool) {
		for _, task := range t.tasks {
			if task.done() || task.ctx.Err() != nil {
				p.dismiss(task)
			} else {
				p.enqueue(task)
			}
		}
		remove(&p.teams, t)
		p.spare = append(p.spare, t.kernel)
		p.idle++
	})
}
