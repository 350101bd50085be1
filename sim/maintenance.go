package sim

import "github.com/drover-sched/drover/structs"

// PutWindow creates a maintenance window, or changes the one of that name.
func (c *Cluster) PutWindow(spec structs.WindowSpec) (structs.Receipt, error) {
	return c.settled(c.engine.PutWindow(spec))
}

// PlanWindow returns a window as it would be, with the answers that the engine would give.
func (c *Cluster) PlanWindow(spec structs.WindowSpec) (*structs.Window, error) {
	trial, err := c.engine.NewWindowTrial(spec)
	if err != nil {
		return nil, err
	}
	return trial.Run(), nil
}

// EndWindow ends a maintenance window.
func (c *Cluster) EndWindow(name string) (structs.Receipt, error) {
	return c.settled(c.engine.EndWindow(name))
}

// AnswerOffer gives an owner's answer to an offer.
func (c *Cluster) AnswerOffer(response structs.OfferResponse) (structs.Receipt, error) {
	return c.settled(c.engine.AnswerOffer(response))
}
