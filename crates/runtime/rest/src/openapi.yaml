openapi: 3.1.0
info:
  title: Culvert's REST API
  description: Kafka Connect's API, with metrics and a status page. Any worker of a cluster serves any request.
  version: "4.1"
security: [{}, {basic: []}]

paths:
  /:
    get:
      operationId: getIdentity
      summary: The worker's version, and its Kafka cluster's id
      responses: {"200": {$ref: "#/components/responses/Identity"}, default: &error {$ref: "#/components/responses/Error"}}
  /health:
    get:
      operationId: getHealth
      summary: Whether the worker is healthy (200), starting (503) or stuck (500)
      security: []
      responses: {default: {$ref: "#/components/responses/Message"}}

  /connectors:
    get:
      operationId: listConnectors
      summary: The connectors' names, or with `expand` what there is to know of each
      parameters: [{name: expand, in: query, schema: {type: array, items: {enum: [status, info]}}}]
      responses: {"200": {$ref: "#/components/responses/Connectors"}, default: *error}
    post:
      operationId: createConnector
      summary: Create a connector; 409 if the name is taken
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, config]
              properties:
                name: {type: string}
                config: {$ref: "#/components/schemas/Config"}
                initial_state: {enum: [RUNNING, PAUSED, STOPPED]}
      responses: {"201": &info {$ref: "#/components/responses/Info"}, default: *error}
  /connectors/{name}:
    parameters: [&name {name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getConnector
      summary: A connector's config, tasks and type
      responses: {"200": *info, default: *error}
    delete:
      operationId: deleteConnector
      summary: Delete a connector; its offsets remain
      responses: &done {"204": {description: Done}, default: *error}
  /connectors/{name}/config:
    parameters: [*name]
    get:
      operationId: getConfig
      summary: The config as it was written, with its placeholders
      responses: {"200": {$ref: "#/components/responses/Config"}, default: *error}
    put:
      operationId: putConfig
      summary: Create a connector, or replace its config
      requestBody: &config {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}}
      responses: {"200": *info, "201": *info, default: *error}
    patch:
      operationId: patchConfig
      summary: Change some keys; null removes one
      requestBody: *config
      responses: {"200": *info, default: *error}
  /connectors/{name}/status:
    parameters: [*name]
    get:
      operationId: getStatus
      summary: The states of a connector and its tasks
      responses: {"200": &status {$ref: "#/components/responses/Status"}, default: *error}
  /connectors/{name}/pause:
    parameters: [*name]
    put:
      operationId: pauseConnector
      summary: Store what has been read, and read no more
      responses: &accepted {"202": {description: Accepted}, default: *error}
  /connectors/{name}/resume:
    parameters: [*name]
    put: {operationId: resumeConnector, summary: Undo a pause or a stop, responses: *accepted}
  /connectors/{name}/stop:
    parameters: [*name]
    put: {operationId: stopConnector, summary: End the tasks and keep the config, responses: *done}
  /connectors/{name}/restart:
    parameters: [*name]
    post:
      operationId: restartConnector
      summary: Fill in the placeholders anew; 202 if either parameter is true
      parameters:
        - {name: includeTasks, in: query, schema: {type: boolean, default: false}}
        - {name: onlyFailed, in: query, schema: {type: boolean, default: false}}
      responses: {"202": *status, "204": {description: Done}, default: *error}
  /connectors/{name}/tasks:
    parameters: [*name]
    get:
      operationId: listTasks
      summary: Each task with its config
      responses: {"200": {$ref: "#/components/responses/Tasks"}, default: *error}
  /connectors/{name}/tasks/{task}/status:
    parameters: [*name, &task {name: task, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getTaskStatus
      summary: One task's state
      responses: {"200": {$ref: "#/components/responses/State"}, default: *error}
  /connectors/{name}/tasks/{task}/restart:
    parameters: [*name, *task]
    post: {operationId: restartTask, summary: Restart one task, responses: *done}
  /connectors/{name}/topics:
    parameters: [*name]
    get:
      operationId: getTopics
      summary: The topics that a connector has used
      responses: {"200": {$ref: "#/components/responses/Topics"}, default: *error}
  /connectors/{name}/topics/reset:
    parameters: [*name]
    put: {operationId: resetTopics, summary: Forget them, responses: *accepted}
  /connectors/{name}/offsets:
    parameters: [*name]
    get:
      operationId: getOffsets
      summary: A connector's offsets
      responses: {"200": {$ref: "#/components/responses/Offsets"}, default: *error}
    patch:
      operationId: alterOffsets
      summary: Set some offsets of a stopped connector; a null offset is deleted
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Offsets"}}}}
      responses: &told {"200": {$ref: "#/components/responses/Message"}, default: *error}
    delete: {operationId: resetOffsets, summary: Delete all offsets of a stopped connector, responses: *told}

  /connector-plugins:
    get:
      operationId: listPlugins
      summary: The built-in classes
      parameters: [{name: connectorsOnly, in: query, schema: {type: boolean, default: true}}]
      responses: {"200": {$ref: "#/components/responses/Plugins"}, default: *error}
  /connector-plugins/{class}/config:
    parameters: [&class {name: class, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getDefinitions
      summary: The keys of a class
      responses: {"200": {$ref: "#/components/responses/Definitions"}, default: *error}
  /connector-plugins/{class}/config/validate:
    parameters: [*class]
    put:
      operationId: validateConfig
      summary: Check a config; 200 even if it has errors
      requestBody: *config
      responses: {"200": {$ref: "#/components/responses/Validation"}, default: *error}

  /admin/loggers:
    get:
      operationId: listLoggers
      summary: Each logger whose level has been set
      responses: {"200": {$ref: "#/components/responses/Loggers"}, default: *error}
  /admin/loggers/{name}:
    parameters: [*name]
    get:
      operationId: getLogger
      summary: One of them
      responses: {"200": {$ref: "#/components/responses/Logger"}, default: *error}
    put:
      operationId: setLogger
      summary: Set the level of a logger and those under it
      parameters: [{name: scope, in: query, schema: {enum: [worker, cluster], default: worker}}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Logger"}}}}
      responses: {"200": {$ref: "#/components/responses/Names"}, "204": {description: Sent to all}, default: *error}

  /metrics:
    get:
      operationId: getMetrics
      summary: This worker's metrics
      responses: {"200": {description: Prometheus's text format, content: {text/plain: {}}}, default: *error}
  /ui:
    get:
      operationId: getPage
      summary: The status page; what lies under this path is its own
      responses: {"200": {description: The page, content: {text/html: {}}}, default: *error}
  /openapi.yaml:
    get:
      operationId: getOpenApi
      summary: This document
      responses: {"200": {description: The document, content: {application/yaml: {}}}, default: *error}

components:
  securitySchemes:
    basic: {type: http, scheme: basic}

  schemas:
    Config: {type: object, additionalProperties: {type: [string, number, boolean, "null"]}}
    TaskId: {type: object, properties: {connector: &text {type: string}, task: &whole {type: integer}}}
    Info:
      type: object
      properties:
        name: *text
        config: {$ref: "#/components/schemas/Config"}
        tasks: {type: array, items: {$ref: "#/components/schemas/TaskId"}}
        type: &type {enum: [source, sink, unknown]}
    State:
      type: object
      required: [state, worker_id]
      properties:
        id: *whole
        state: {enum: [UNASSIGNED, RUNNING, PAUSED, STOPPED, FAILED, RESTARTING]}
        worker_id: *text
        version: *text
        trace: {type: string, description: "Why it has failed, or what a running task is waiting for"}
    Status:
      type: object
      properties:
        name: *text
        connector: {$ref: "#/components/schemas/State"}
        tasks: {type: array, items: {$ref: "#/components/schemas/State"}}
        type: *type
    Offsets:
      type: object
      required: [offsets]
      properties:
        offsets:
          type: array
          items: {type: object, properties: {partition: {type: object}, offset: {type: [object, "null"]}}}
    Definition:
      type: object
      properties:
        name: *text
        type: {enum: [STRING, PASSWORD, BOOLEAN, INT, LONG, LIST]}
        required: {type: boolean}
        default_value: &maybe {type: [string, "null"]}
        importance: {enum: [HIGH, MEDIUM, LOW]}
        documentation: *text
        group: *text
        width: *text
        display_name: *text
        dependents: &texts {type: array, items: *text}
        order: *whole
    Logger: {type: object, required: [level], properties: {level: *text, last_modified: {type: [integer, "null"]}}}

  responses:
    Error:
      description: 400 invalid, 401 no password, 403 forbidden, 404 unknown, 409 taken, 413 too large, 503 try again
      content: {application/json: {schema: {type: object, properties: {error_code: *whole, message: *text}}}}
    Message:
      description: A sentence
      content: {application/json: {schema: {type: object, properties: {status: *text, message: *text}}}}
    Identity:
      description: The worker
      content:
        application/json: {schema: {type: object, properties: {version: *text, commit: *text, kafka_cluster_id: *maybe}}}
    Names: {description: Names, content: {application/json: {schema: *texts}}}
    Connectors:
      description: A list of names, or a map from them
      content:
        application/json:
          schema:
            oneOf:
              - *texts
              - type: object
                additionalProperties:
                  type: object
                  properties: {status: {$ref: "#/components/schemas/Status"}, info: {$ref: "#/components/schemas/Info"}}
    Info: {description: The connector, content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}}
    Config: {description: Its config, content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}}
    Status: {description: Its states, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
    State: {description: The state, content: {application/json: {schema: {$ref: "#/components/schemas/State"}}}}
    Offsets: {description: Its offsets, content: {application/json: {schema: {$ref: "#/components/schemas/Offsets"}}}}
    Tasks:
      description: Its tasks
      content:
        application/json:
          schema:
            type: array
            items:
              type: object
              properties: {id: {$ref: "#/components/schemas/TaskId"}, config: {$ref: "#/components/schemas/Config"}}
    Topics:
      description: Its topics, under its name
      content:
        application/json: {schema: {type: object, additionalProperties: {type: object, properties: {topics: *texts}}}}
    Plugins:
      description: The classes
      content:
        application/json:
          schema: {type: array, items: {type: object, properties: {class: *text, type: *text, version: *text}}}
    Definitions:
      description: The keys
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Definition"}}}}
    Validation:
      description: Each key with its errors
      content:
        application/json:
          schema:
            type: object
            properties:
              name: *text
              error_count: *whole
              groups: *texts
              configs:
                type: array
                items:
                  type: object
                  properties:
                    definition: {$ref: "#/components/schemas/Definition"}
                    value:
                      type: object
                      properties:
                        name: *text
                        value: *maybe
                        recommended_values: *texts
                        errors: *texts
                        visible: {type: boolean}
    Logger: {description: The logger, content: {application/json: {schema: {$ref: "#/components/schemas/Logger"}}}}
    Loggers:
      description: The loggers, by name
      content: {application/json: {schema: {type: object, additionalProperties: {$ref: "#/components/schemas/Logger"}}}}
