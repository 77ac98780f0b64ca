package opennebula

import "github.com/omnebula/omnebula/internal/sandbox/opennebula/template"

// record is an object with free-form attributes.
type record struct {
	object
	attributes template.Template
}

// newRecord reads the template of an allocate call, if the caller may create that kind.
func newRecord(req *request, k kind) (record, error) {
	attributes, err := template.Parse(req.text(1))
	if err != nil {
		return record{}, err
	}
	if err := req.caller.mayCreate(k); err != nil {
		return record{}, err
	}
	if !attributes.Storable() {
		return record{}, invalid("Error transforming the %s to XML.", k.title)
	}
	name := attributes.Take("NAME").Get("NAME")
	return record{newObject(name, req.caller), attributes}, nil
}

func (r *record) contents() *template.Template { return &r.attributes }

func (r *record) templateXML() string { return element("TEMPLATE", r.attributes.XML()) }

// update applies the template and the mode that an update call has after the ID.
func update(attributes *template.Template, req *request) error {
	given, err := template.Parse(req.text(2))
	if err != nil {
		return invalid("Cannot update template. %v", err)
	}
	return applyUpdate(attributes, given, req.number(3))
}

// stored is an object that looks the same to everyone, alone and in a list.
type stored interface {
	owned
	contents() *template.Template
	xml() string
}

// in finds the pool of a kind, for the methods that work alike on many.
type in[T owned] func(*cloud) *pool[T]

func infoMethod[T stored](of in[T]) method {
	return method{"i", "bb", func(c *cloud, req *request) (any, error) {
		item, err := of(c).get(req.number(1), req.caller, view)
		if err != nil {
			return nil, err
		}
		return item.xml(), nil
	}}
}

func listMethod[T stored](root string, of in[T]) method {
	return method{"iii", "", func(c *cloud, req *request) (any, error) {
		items, err := of(c).list(req, nil)
		return poolXML(root, items, T.xml), err
	}}
}

func updateMethod[T stored](of in[T]) method {
	return method{"is", "i", func(c *cloud, req *request) (any, error) {
		item, err := of(c).get(req.number(1), req.caller, manage)
		if err != nil {
			return nil, err
		}
		return req.number(1), update(item.contents(), req)
	}}
}

func deleteMethod[T owned](of in[T]) method {
	return method{"i", "b", func(c *cloud, req *request) (any, error) {
		id := req.number(1)
		if _, err := of(c).get(id, req.caller, manage); err != nil {
			return nil, err
		}
		delete(of(c).byID, id)
		return id, nil
	}}
}
