import { Module } from '@nestjs/common';
import { CallersModule } from '../callers/callers.module';
import { HttpModule } from '../http/http.module';
import { McpController } from './mcp.controller';

@Module({ imports: [CallersModule, HttpModule], controllers: [McpController] })
export class McpModule {}
