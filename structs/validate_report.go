package structs

// Validate returns an [*Error] of kind [ErrInvalid] that lists the report's
// problems, or nil.
func (r *AllocReport) Validate() error {
	if r == nil {
		return ErrInvalid.Withf("missing allocation report")
	}
	var c checker
	if c.fits("", r, maxReportBytes) {
		c.id("ID", r.ID)
		oneOf(&c, "ClientStatus", r.Status, ClientPending, ClientRunning, ClientComplete, ClientFailed, ClientLost)
		c.between("Health", int(r.Health), int(HealthUnset), int(Unhealthy))
		c.fallbackStatus(r.Fallback)
		if c.few("TaskStates", len(r.Tasks), maxTasks) {
			inKeyOrder(r.Tasks, c.taskState)
		}
		if c.few("Endpoints", len(r.Endpoints), maxEndpoints) {
			for i := range r.Endpoints {
				c.EnterLabelled("service", r.Endpoints[i].Name)
				c.endpoint(&r.Endpoints[i])
				c.Leave()
			}
		}
	}
	return c.verdict("the report on allocation", r.ID)
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the endpoint's
// problems, or nil. A node should leave a bad one out, or its whole report is refused.
func (e *Endpoint) Validate() error {
	var c checker
	c.endpoint(e)
	return c.verdict("service", e.Name)
}

// endpoint asks less than a job file must give, as interpolation may yield anything.
func (c *checker) endpoint(e *Endpoint) {
	c.name("Name", e.Name)
	for _, optional := range [...]struct{ field, text string }{{"Task", e.Task}, {"Label", e.Label}, {"Address", e.Address}} {
		if optional.text != "" {
			c.name(optional.field, optional.text)
		}
	}
	c.between("Port", e.Port, 0, maxPort)
	each(c, "check", e.Checks, func(check *CheckState) {
		oneOf(c, "Status", check.Status, CheckPending, CheckPassing, CheckWarning, CheckFailing)
	})
}

func (c *checker) taskState(name string, state TaskState) {
	c.EnterLabelled("task", name)
	c.name("", name)
	oneOf(c, "State", state.Phase, "", TaskPending, TaskRunning, TaskDead)
	atLeast(c, "Restarts", state.Restarts, 0)
	c.few("Events", len(state.Events), maxTaskEvents)
	c.Leave()
}

func (c *checker) fallbackStatus(s *FallbackStatus) {
	if s == nil {
		return
	}
	c.Enter("Fallback")
	defer c.Leave()
	oneOf(c, "Verdict", s.Verdict, FallbackProbing, FallbackReady, FallbackRestored, FallbackStranded)
	c.fits("Reason", s.Reason, maxNameBytes)
	c.fits("Message", s.Message, maxReasonBytes)
}
