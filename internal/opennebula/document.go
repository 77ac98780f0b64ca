package opennebula

import (
	"context"
	"encoding/xml"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/connection"
)

// ownedByUser is the pool filter for what the user owns.
const ownedByUser = -3

// Document is text that a program keeps in OpenNebula. Its name may repeat.
type Document struct {
	Object
}

// Body returns the text.
func (d Document) Body() string { return d.Template.Get("BODY") }

// HasLabel reports whether the label is among the document's.
func (d Document) HasLabel(label string) bool {
	return slices.Contains(SplitLabels(d.Template.Get("LABELS")), label)
}

// VisibleDocuments returns the documents of a type that the user may see, oldest first. It makes one call and needs no session.
func VisibleDocuments(ctx context.Context, settings connection.Settings, documentType int) ([]Document, error) {
	client, err := newClient(settings, DefaultTiming.CallTimeout)
	if err != nil {
		return nil, err
	}
	return client.documents(ctx, allVisible, anyID, documentType)
}

// OwnDocuments returns the user's documents of a type, oldest first. With an ID, it returns at most that one.
func (s *Session) OwnDocuments(ctx context.Context, documentType int, onlyID *int) (documents []Document, err error) {
	id := anyID
	if onlyID != nil {
		id = *onlyID
	}
	err = s.limited(ctx, func() error {
		documents, err = s.client.documents(ctx, ownedByUser, id, documentType)
		return err
	})
	return documents, err
}

func (c *client) documents(ctx context.Context, filter, id, documentType int) ([]Document, error) {
	var pool struct {
		XMLName   xml.Name   `xml:"DOCUMENT_POOL"`
		Documents []Document `xml:"DOCUMENT"`
	}
	err := c.read(ctx, &pool, "one.documentpool.info", filter, id, id, documentType)
	slices.SortFunc(pool.Documents, func(a, b Document) int { return a.ID - b.ID })
	return pool.Documents, err
}

// CreateDocument makes a document of the user's, with the permissions that its umask gives.
func (s *Session) CreateDocument(ctx context.Context, documentType int, name, label, body string) (id int, _ error) {
	text, err := Template{}.With("NAME", name).With("LABELS", label).With("BODY", body).XML()
	if err != nil {
		return 0, &Error{Kind: Refused, Message: err.Error()}
	}
	err = s.limited(ctx, func() error {
		response, err := s.client.call(ctx, "one.document.allocate", text, documentType)
		if err == nil {
			id = response.BodyInt()
		}
		return err
	})
	return id, err
}

// MergeIntoDocument sets attributes, and keeps the others.
func (s *Session) MergeIntoDocument(ctx context.Context, id int, attributes Template) error {
	const merge = 1
	text, err := attributes.XML()
	if err != nil {
		return &Error{Kind: Refused, Message: err.Error()}
	}
	return s.change(ctx, "one.document.update", id, text, merge)
}

// DeleteDocument removes a document. One that is already gone is no error.
func (s *Session) DeleteDocument(ctx context.Context, id int) error {
	if err := s.change(ctx, "one.document.delete", id); KindOf(err) != NotFound {
		return err
	}
	return nil
}

// MayCreateDocument is like MayCreate, for a document. That may have a slash in its name, but not 129 characters.
func (s *Session) MayCreateDocument(ctx context.Context, documentType int) error {
	return probeVerdict(s.change(ctx, "one.document.allocate", `NAME="`+impossibleName+strings.Repeat("-", 128)+`"`, documentType))
}

func (s *Session) change(ctx context.Context, method string, args ...any) error {
	return s.limited(ctx, func() error {
		_, err := s.client.call(ctx, method, args...)
		return err
	})
}
