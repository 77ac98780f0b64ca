package opennebula

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// counter is one thing that a quota can limit.
type counter struct {
	section string
	// id is the datastore, network or image; the VM section has none.
	id   int
	name string
}

const vmSection = "VM"

// amounts holds what is used, or asked for, of each counter.
type amounts map[counter]float64

func leasesOf(networkID int) counter { return counter{"NETWORK", networkID, "LEASES"} }

type quotaSection struct {
	name     string
	counters []string
}

var quotaSections = []quotaSection{
	{"DATASTORE", []string{"IMAGES", "SIZE"}},
	{"NETWORK", []string{"LEASES"}},
	{vmSection, []string{
		"CPU", "MEMORY", "PCI_DEV", "PCI_NIC", "RUNNING_CPU", "RUNNING_MEMORY", "RUNNING_PCI_DEV", "RUNNING_PCI_NIC",
		"RUNNING_VMS", "SYSTEM_DISK_SIZE", "VMS",
	}},
	{"IMAGE", []string{"RVMS"}},
}

func (a amounts) addVM(t template.Template, running bool) {
	cpu, _ := strconv.ParseFloat(t.Get("CPU"), 64) // Malformed sizes are refused after the quota check.
	for name, amount := range map[string]float64{"VMS": 1, "CPU": cpu, "MEMORY": float64(atoi(t.Get("MEMORY")))} {
		a[counter{section: vmSection, name: name}] += amount
		if running {
			a[counter{section: vmSection, name: "RUNNING_" + name}] += amount
		}
	}
	for _, nic := range t.Vectors("NIC") {
		if id, ok := nic["NETWORK_ID"]; ok {
			a[leasesOf(atoi(id))]++
		}
	}
	for _, disk := range t.Vectors("DISK") {
		a[counter{section: vmSection, name: "SYSTEM_DISK_SIZE"}] += float64(atoi(disk["SIZE"]))
		if id, ok := disk["IMAGE_ID"]; ok {
			a[counter{"IMAGE", atoi(id), "RVMS"}]++
		}
	}
}

func (a amounts) addImage(img *image) {
	a[counter{"DATASTORE", img.datastore.id, "IMAGES"}]++
	a[counter{"DATASTORE", img.datastore.id, "SIZE"}] += float64(img.sizeMB)
}

// usage adds up what the users that count have.
func (c *cloud) usage(counts func(*user) bool) amounts {
	used := amounts{}
	for _, v := range c.vms.byID {
		if counts(v.owner) && v.state != stateDone {
			used.addVM(v.attributes, !v.state.atRest())
		}
	}
	for _, img := range c.images.byID {
		if counts(img.owner) {
			used.addImage(img)
		}
	}
	for _, r := range c.routers.byID {
		for _, nic := range r.attributes.Vectors("NIC") {
			if counts(r.owner) && yes(nic["FLOATING_IP"]) {
				used[leasesOf(atoi(nic["NETWORK_ID"]))]++
			}
		}
	}
	for _, n := range c.networks.byID {
		for _, r := range n.ranges {
			if counts(n.owner) && n.parent != nil {
				used[leasesOf(n.parent.id)] += float64(r.size)
			}
		}
	}
	return used
}

func (c *cloud) checkQuota(u *user, wanted amounts) error {
	if u.admin() {
		return nil
	}
	if excess := c.excess(u.limits, u.is, wanted); excess != "" {
		return forbid(u, "user [%d] %s", u.id, excess)
	}
	if excess := c.excess(u.group.limits, u.group.has, wanted); excess != "" {
		return forbid(u, "group [%d] %s", u.group.id, excess)
	}
	return nil
}

// excess names the first limit that the wanted amounts would pass, if any.
func (c *cloud) excess(limits map[counter]int, counts func(*user) bool, wanted amounts) string {
	if len(limits) == 0 {
		return ""
	}
	used := c.usage(counts)
	byName := func(a, b counter) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.id, b.id)) }
	for _, k := range slices.SortedFunc(maps.Keys(limits), byName) {
		// The margin absorbs rounding in sums of fractional CPUs.
		if wanted[k] == 0 || used[k]+wanted[k] < float64(limits[k])+1e-6 {
			continue
		}
		where := k.section
		if k.section != vmSection {
			where += fmt.Sprintf(" with ID: %d", k.id)
		}
		return fmt.Sprintf("limit of %d reached for %s quota in %s.", limits[k], k.name, where)
	}
	return ""
}

func quotaXML(limits map[counter]int, used amounts) string {
	mentioned := slices.AppendSeq(slices.Collect(maps.Keys(limits)), maps.Keys(used))
	var b strings.Builder
	for _, section := range quotaSections {
		ids := map[int]bool{}
		for _, k := range mentioned {
			if k.section == section.name {
				ids[k.id] = true
			}
		}
		var entries template.Template
		for _, id := range slices.Sorted(maps.Keys(ids)) {
			entries.Add(section.name, quotaEntry(counter{section: section.name, id: id}, section.counters, limits, used))
		}
		b.WriteString(element(section.name+"_QUOTA", entries.XML()))
	}
	return b.String()
}

func quotaEntry(k counter, names []string, limits map[counter]int, used amounts) template.Vector {
	entry := template.Vector{}
	if k.section != vmSection {
		entry["ID"] = strconv.Itoa(k.id)
	}
	for _, k.name = range names {
		limit, limited := limits[k]
		if !limited {
			limit = Unlimited
		}
		entry[k.name] = strconv.Itoa(limit)
		entry[k.name+"_USED"] = strings.TrimSuffix(fmt.Sprintf("%.2f", used[k]), ".00")
	}
	return entry
}

// atoi reads a whole number, and anything else as 0.
func atoi(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
