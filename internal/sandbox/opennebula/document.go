package opennebula

import (
	"cmp"
	"strconv"
)

// document holds whatever a program wants to store. Its names may repeat.
type document struct {
	record
	documentType int
}

func (c *cloud) documentAllocate(req *request) (any, error) {
	rec, err := newRecord(req, documentKind)
	if err != nil {
		return nil, err
	}
	rec.name = cmp.Or(rec.name, "document-"+strconv.Itoa(c.documents.nextID))
	// Unlike other names, it may hold any character.
	if len(rec.name) > maxNameLength {
		return nil, invalid("NAME is too long; max length is %d chars.", maxNameLength)
	}
	return c.documents.add(&document{rec, req.number(2)}), nil
}

func (c *cloud) documentPoolInfo(req *request) (any, error) {
	documents, err := c.documents.list(req, func(d *document) bool { return d.documentType == req.number(4) })
	return poolXML("DOCUMENT_POOL", documents, (*document).xml), err
}

func (d *document) xml() string {
	return element("DOCUMENT", d.identityXML(), field("TYPE", d.documentType), d.permissionsXML(), d.lockXML(), d.templateXML())
}
