package structs

// Validate returns an [*Error] of kind [ErrInvalid] that lists the spec's
// problems, or nil. Whether its nodes exist is for the server to say.
func (s *WindowSpec) Validate() error {
	var c checker
	if !isShortName(s.Name, "-_.") || s.Name == "." || s.Name == ".." {
		c.failf("Name", "%s is not a window's name; use 1 to %d letters, digits, dots, dashes and underscores", quote(s.Name), maxShortNameBytes)
	}
	if len(s.Nodes) == 0 {
		c.failf("Nodes", "missing; give the name or ID of at least one node")
	}
	c.few("Nodes", len(s.Nodes), maxWindowNodes)
	if s.Start.Year() > lastYear {
		c.failf("Start", "it is after the year %d", lastYear)
	} else if !s.Start.IsZero() && s.Start.Unix() < 0 {
		c.failf("Start", "it is before 1970; leave it out to start now")
	}
	atLeast(&c, "Duration", s.Duration, 0)
	atLeast(&c, "ForceAfter", s.ForceAfter, 0)
	return c.verdict("maintenance window", s.Name)
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the response's problems, or nil.
func (r *OfferResponse) Validate() error {
	var c checker
	c.name("JobID", r.Job.ID)
	oneOf(&c, "Status", r.Status, OfferAccept, OfferDecline, OfferUnknown)
	c.fits("Reason", r.Reason, maxReasonBytes)
	return c.verdict("the answer to window", r.Window)
}
