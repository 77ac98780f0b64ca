package opennebula

import (
	"slices"
	"strconv"
)

type datastoreType int

const (
	imageStore datastoreType = iota
	systemStore
	fileStore
)

func (t datastoreType) String() string {
	return [...]string{"IMAGE_DS", "SYSTEM_DS", "FILE_DS"}[t]
}

const datastoreSizeMB = 1 << 22

type datastore struct {
	object
	storeType datastoreType
}

// facts are what SCHED_DS_REQUIREMENTS can ask about.
func (d *datastore) facts() facts {
	return facts{"ID": strconv.Itoa(d.id), "NAME": d.name, "TM_MAD": "dummy", "FREE_MB": strconv.Itoa(datastoreSizeMB)}
}

func (c *cloud) datastoreInfo(req *request) (any, error) {
	d, err := c.datastores.get(req.number(1), req.caller, view)
	if err != nil {
		return nil, err
	}
	return c.datastoreXML(d), nil
}

func (c *cloud) datastorePoolInfo(req *request) (any, error) {
	visible := slices.DeleteFunc(c.datastores.all(), func(d *datastore) bool { return !d.allows(req.caller, view) })
	slices.Reverse(visible)
	return poolXML("DATASTORE_POOL", visible, c.datastoreXML), nil
}

func (c *cloud) datastoreXML(d *datastore) string {
	var images []int
	used := 0
	for _, img := range c.images.all() {
		if img.datastore == d {
			images, used = append(images, img.id), used+img.sizeMB
		}
	}
	driver := "dummy"
	if d.storeType == systemStore {
		driver = "-"
	}
	return element("DATASTORE", d.identityXML(), d.permissionsXML(), cdata("DS_MAD", driver), cdata("TM_MAD", "dummy"),
		cdata("BASE_PATH", "/var/lib/one/datastores/"+strconv.Itoa(d.id)), field("TYPE", d.storeType), field("DISK_TYPE", 0),
		field("STATE", 0), idList("CLUSTERS", c.clusterIDs()),
		field("TOTAL_MB", datastoreSizeMB), field("FREE_MB", datastoreSizeMB-used), field("USED_MB", used), idList("IMAGES", images),
		element("TEMPLATE", cdata("TM_MAD", "dummy"), cdata("TYPE", d.storeType.String())))
}
