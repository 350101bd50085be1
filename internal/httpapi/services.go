package httpapi

var serviceRoutes = []route{}
