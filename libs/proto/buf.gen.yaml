version: v2
clean: true
plugins:
  - local: [node, ../../node_modules/ts-proto/protoc-gen-ts_proto]
    out: src/generated
    strategy: all
    opt:
      - outputServices=grpc-js
      - outputClientImpl=false
      - outputJsonMethods=false
      - exportCommonSymbols=false
      - useExactTypes=false
      - useDate=true
      - env=node
      - esModuleInterop=true
