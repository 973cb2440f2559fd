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
	patience = 2 * time.Second
	// overdueEvery limits such nets to one turn in so many, as long epochs make every net late.
	overdueEvery = 4
	// tries bounds the teams that are weighed in one line.
	tries = 16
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
	room     int   // how many more it could train at little cost; if any, it is thin
	arrivals int64 // the pool's count when it formed
	kernel   *kernel.Online
}

// A line is the waiting tasks of one rule. The largest nets come first.
type line struct {
	rule  kernel.OnlineRule
	tasks []*task
}

func (l *line) company() (least, step, most int) { return l.rule.Company(l.tasks[0].net.Units) }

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
		_, _, most := late.company()
		byAge := slices.SortedStableFunc(slices.Values(late.tasks), func(a, b *task) int { return cmp.Compare(a.since, b.since) })
		return p.draft(byAge[:min(most, len(byAge))])
	}
	// Callers go first, as they bring the nets that fill a team.
	if len(p.callers) > 0 {
		return nil
	}
	var best choice
	for _, l := range p.lines {
		if c := p.choose(l); c.efficiency > best.efficiency {
			best = c
		}
	}
	if best.tasks == nil {
		return nil
	}
	return p.draft(best.tasks)
}

// A choice is a team that could be formed.
type choice struct {
	tasks      []*task
	efficiency float64
}

// choose returns the run of a line's tasks that would use a core best. The rest
// gather until they can do as well. It leaves other cores their share, and leaves
// a few tasks to a thin team, as they would end no sooner on a core of their own.
func (p *Pool) choose(l *line) (best choice) {
	total := len(l.tasks)
	for _, other := range p.teams {
		if other.tasks[0].rule != l.rule {
			continue
		}
		if least, _, _ := l.company(); len(l.tasks) <= min(other.room, least-len(other.tasks)) {
			p.arrivals.Add(1)
			return choice{}
		}
		total += len(other.tasks)
	}
	units := make([]int, len(l.tasks))
	for i, t := range l.tasks {
		units[i] = t.net.Units
	}
	for first := 0; first < len(units); first += 1 + len(units)/tries {
		least, step, most := l.rule.Company(units[first])
		share := max(least, (total+p.jobs-1)/p.jobs)
		if 2*share > step {
			share += (step - share%step) % step
		}
		for _, count := range [...]int{most, most / 2} {
			end := min(first+max(1, min(count, share)), len(units))
			if e := l.rule.Efficiency(units[first:end]); e > best.efficiency {
				best = choice{l.tasks[first:end], e}
			}
		}
	}
	return best
}

// overdue returns the line of the task that has waited longest, if that is too long.
func (p *Pool) overdue() *line {
	if p.handouts%overdueEvery != 0 {
		return nil
	}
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

// draft makes a team of waiting tasks.
func (p *Pool) draft(tasks []*task) *team {
	t := &team{tasks: slices.Clone(tasks), arrivals: p.arrivals.Load(), kernel: new(kernel.Online)}
	least, _, _ := tasks[0].rule.Company(tasks[0].net.Units)
	t.room = least - len(tasks)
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
		stop = time.Since(start) > turn || t.room > 0 && p.arrivals.Load() != t.arrivals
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
