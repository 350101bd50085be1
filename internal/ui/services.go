package ui

import "github.com/drover-sched/drover/structs"

// maxTagsShown is how many tags a row of a list has.
const maxTagsShown = 8

type servicesView struct {
	Filter filter
	Page   page[serviceRow]
}

type serviceRow struct {
	structs.ServiceKey
	Health bar
	Tags   tags
}

type tags struct {
	Shown []string
	More  int
}

func tagsOf(all []string) tags {
	shown := all[:min(len(all), maxTagsShown)]
	return tags{shown, len(all) - len(shown)}
}

func showServices(v *visit) error {
	f, caller := v.filter(), v.caller()
	services := where(v.st.Services(structs.ServiceKey{Namespace: f.Namespace}), func(s structs.ServiceSummary) bool {
		return caller.SeesServices(s.Namespace) && (f.finds(s.Name) || f.finds(s.Tags...))
	})
	return v.show("services", "Services", servicesView{f, mapRows(paginate(v, "page", services), func(s structs.ServiceSummary) serviceRow {
		return serviceRow{s.ServiceKey, barOf(0, part("healthy", s.Healthy), part("unhealthy", s.Instances-s.Healthy)), tagsOf(s.Tags)}
	})})
}

type serviceView struct {
	structs.ServiceKey
	Page page[instanceRow]
}

type instanceRow struct {
	*structs.ServiceInstance
	Tags tags
}

func showService(v *visit) error {
	key := v.serviceKey()
	instances := mapRows(paginate(v, "page", v.st.ServiceInstances(key, "")), func(i *structs.ServiceInstance) instanceRow {
		return instanceRow{i, tagsOf(i.Tags)}
	})
	if instances.Total == 0 {
		return notFound("service", key.Name)
	}
	return v.show("service", key.Name, serviceView{key, instances})
}
