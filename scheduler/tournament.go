package scheduler

// tournament keeps the best of n scores as they change. The scores are its
// upper half, and each place i below holds the better of places 2i and 2i+1.
type tournament []score

func (t tournament) leaf(i int) *score { return &t[len(t)/2+i] }

// play settles every match, once the leaves are filled.
func (t tournament) play() {
	for i := len(t)/2 - 1; i > 0; i-- {
		t.settle(i)
	}
}

func (t tournament) set(leaf int, s score) {
	*t.leaf(leaf) = s
	for i := (len(t)/2 + leaf) / 2; i > 0; i /= 2 {
		t.settle(i)
	}
}

func (t tournament) settle(i int) {
	winner := t[2*i]
	if other := t[2*i+1]; other.beats(winner) {
		winner = other
	}
	t[i] = winner
}

func (t tournament) best() score {
	if len(t) == 0 {
		return noScore
	}
	return t[1]
}
